/* The custom operator of models/custom.ingot:
 *
 *     y, runs = released.Flip(x)
 *
 * y is x backwards, times `factor`, plus the sum of `offsets`; `runs` counts the node's runs. */
#include <string.h>

#include "ingot.h"

static const ingot_tensor *attribute(const ingot_custom_call *call, const char *name,
                                     ingot_type type)
{
    for (size_t i = 0; i < call->attribute_count; i++)
        if (strcmp(call->attributes[i].name, name) == 0 && call->attributes[i].type == type)
            return &call->attributes[i];
    return NULL;
}

static ingot_status flip_shape(ingot_custom_call *call)
{
    const ingot_tensor *mode = attribute(call, "mode", INGOT_U8);

    if (call->input_count != 1 || call->output_count != 2 || call->inputs[0].rank != 1 ||
        !attribute(call, "factor", INGOT_F32) || !attribute(call, "offsets", INGOT_I64) || !mode ||
        strcmp(mode->data, "mirror") != 0) {
        call->failure = "this is not the node that was converted";
        return INGOT_BAD_MODEL;
    }
    call->outputs[0].type = INGOT_F32;
    call->outputs[0].rank = 1;
    call->outputs[0].shape[0] = call->inputs[0].shape[0];
    call->outputs[1].type = INGOT_I64;
    call->outputs[1].rank = 0;
    call->scratch_bytes = (size_t)call->inputs[0].shape[0] * sizeof(float);
    return INGOT_OK;
}

static ingot_status flip_run(ingot_custom_call *call)
{
    const ingot_tensor *offsets = attribute(call, "offsets", INGOT_I64);
    const float *factor = attribute(call, "factor", INGOT_F32)->data;
    const float *x = call->inputs[0].data;
    size_t count = call->inputs[0].bytes / sizeof *x;
    float *scaled = call->scratch;
    float *y = call->outputs[0].buffer;
    int64_t *runs = call->state;
    int64_t offset = 0;

    for (int64_t i = 0; i < offsets->shape[0]; i++)
        offset += ((const int64_t *)offsets->data)[i];
    for (size_t i = 0; i < count; i++)
        scaled[i] = x[i] * *factor;
    for (size_t i = 0; i < count; i++)
        y[i] = scaled[count - 1 - i] + (float)offset;
    *(int64_t *)call->outputs[1].buffer = ++*runs;
    return INGOT_OK;
}

const ingot_custom_operator *ingot_plugin_v1(size_t *count)
{
    static const ingot_custom_operator flip = {.name = "released.Flip",
                                               .state_bytes = sizeof(int64_t),
                                               .shape = flip_shape,
                                               .run = flip_run};

    *count = 1;
    return &flip;
}
