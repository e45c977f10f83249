#include "formats/coreml/operation.h"

const mil_lowering elementwise_operations[] = {
    {NULL, NULL, OP_NONE},
};
