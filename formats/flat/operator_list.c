#include "formats/flat/operator_list.h"

#define SIGNATURE(number, constant, name, fewest, most, outputs, family, attributes) \
    [constant] = {#name, fewest, most, outputs, FAMILY_##family, sizeof(attributes)},
static const op_signature signatures[OP_COUNT] = {OPERATOR_LIST(SIGNATURE)};

const op_signature *op_signature_of(uint32_t code)
{
    return code < OP_COUNT && signatures[code].name ? &signatures[code] : NULL;
}
