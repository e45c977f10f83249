#include "formats/coreml/operation.h"

const mil_lowering window_operations[] = {
    {NULL, NULL, OP_NONE},
};
