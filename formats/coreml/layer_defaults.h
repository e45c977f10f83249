/* A file cannot tell a parameter of 0 from an absent one, so 0 often stands for a default. */
#ifndef INGOT_COREML_LAYER_DEFAULTS_H
#define INGOT_COREML_LAYER_DEFAULTS_H

#include "formats/coreml/layer.h"

static inline float layer_nonzero(const coreml_layer *layer, uint32_t field, float fallback)
{
    float number = layer_float(layer, field);

    return number == 0 ? fallback : number;
}

#endif
