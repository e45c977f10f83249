#include "formats/coreml/operation.h"

const mil_lowering shape_operations[] = {
    {NULL, NULL, OP_NONE},
};
