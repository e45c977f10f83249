#include "formats/coreml/operation.h"

const mil_lowering activation_operations[] = {
    {NULL, NULL, OP_NONE},
};
