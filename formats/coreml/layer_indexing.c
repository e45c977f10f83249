#include "formats/coreml/layer.h"

const layer_lowering indexing_layers[] = {
    {NULL, 0, NULL, OP_NONE, 0},
};
