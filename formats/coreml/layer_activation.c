#include "formats/coreml/layer.h"

const layer_lowering activation_layers[] = {
    {NULL, 0, NULL, OP_NONE, 0},
};
