#include "formats/coreml/operation.h"

const mil_lowering reduction_operations[] = {
    {NULL, NULL, OP_NONE},
};
