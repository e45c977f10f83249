#include "formats/coreml/operation.h"

const mil_lowering recurrent_operations[] = {
    {NULL, NULL, OP_NONE},
};
