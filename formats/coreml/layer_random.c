#include "formats/coreml/layer.h"

const layer_lowering random_layers[] = {
    {NULL, 0, NULL, OP_NONE, 0},
};
