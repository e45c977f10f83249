#include "formats/coreml/operation.h"

const mil_lowering resize_operations[] = {
    {NULL, NULL, OP_NONE},
};
