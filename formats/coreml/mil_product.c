#include "formats/coreml/operation.h"

const mil_lowering product_operations[] = {
    {NULL, NULL, OP_NONE},
};
