#include "formats/flat/operator_list.h"

#include "runtime/config.h"

#define SIGNATURE(number, constant, name, fewest, most, outputs, family, attributes)          \
    case constant: {                                                                          \
        static const op_signature signature = {#name,   fewest,          most,                \
                                               outputs, FAMILY_##family, sizeof(attributes)}; \
        return HAS_OPERATOR(constant) ? &signature : NULL;                                    \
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
