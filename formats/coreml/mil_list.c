#include "formats/coreml/operation.h"

const mil_lowering list_operations[] = {
    {NULL, NULL, OP_NONE},
};
