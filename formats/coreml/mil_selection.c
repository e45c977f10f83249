#include "formats/coreml/operation.h"

const mil_lowering selection_operations[] = {
    {NULL, NULL, OP_NONE},
};
