#include "formats/coreml/operation.h"

const mil_lowering compression_operations[] = {
    {NULL, NULL, OP_NONE},
};
