#include "formats/coreml/operation.h"

const mil_lowering movement_operations[] = {
    {NULL, NULL, OP_NONE},
};
