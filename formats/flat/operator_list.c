#include "formats/flat/operator_list.h"

#include "formats/base/config.h"

/* So that a file in which such an operator has gained one is refused. */
#define STORED_BYTES(attributes) \
    _Generic((attributes *)0, no_attributes * : 0, default : sizeof(attributes))

#define SIGNATURE(number, constant, name, fewest, most, outputs, family, attributes)  \
    case constant: {                                                                  \
        static const op_signature signature = {                                       \
            #name, fewest, most, outputs, FAMILY_##family, STORED_BYTES(attributes)}; \
        return HAS_OPERATOR(constant) ? &signature : NULL;                            \
    }

/* A switch, and not a table, so that a selective build has no room for the rest. */
const op_signature *op_signature_of(uint32_t code)
{
    switch (code) {
        OPERATOR_LIST(SIGNATURE)
    default:
        return NULL;
    }
}
