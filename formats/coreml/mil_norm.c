#include "formats/coreml/operation.h"

const mil_lowering norm_operations[] = {
    {NULL, NULL, OP_NONE},
};
