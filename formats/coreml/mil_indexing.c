#include "formats/coreml/operation.h"

const mil_lowering indexing_operations[] = {
    {NULL, NULL, OP_NONE},
};
