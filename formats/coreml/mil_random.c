#include "formats/coreml/operation.h"

const mil_lowering random_operations[] = {
    {NULL, NULL, OP_NONE},
};
