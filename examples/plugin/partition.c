/* A plug-in with one custom operator, which has an attribute and two outputs:
 *
 *     low, high = example.Partition(x), with a float attribute `pivot` (default 0)
 *
 * Each element of x goes to `low` if it is below the pivot, and otherwise to `high`; the other
 * output has 0 in its place. To build and use it:
 *
 *     cc -O2 -shared -fPIC -Iruntime examples/plugin/partition.c -o partition.so
 *     ingot convert model.onnx -o model.ingot --allow-custom
 *     ingot run model.ingot x.npy --plugin partition.so
 *
 * An app needs no plug-in: it passes the same array as `.operators` in ingot_model_options. */
#include <string.h>

#include "ingot.h"

enum { LOW, HIGH, OUTPUT_COUNT };

static ingot_status refuse(ingot_custom_call *call, const char *reason)
{
    call->failure = reason;
    return INGOT_BAD_INPUT;
}

static const ingot_tensor *find_pivot(const ingot_custom_call *call)
{
    for (size_t i = 0; i < call->attribute_count; i++)
        if (strcmp(call->attributes[i].name, "pivot") == 0)
            return &call->attributes[i];
    return NULL;
}

/* The node comes from a file, so all that `run` relies on is checked here. */
static ingot_status partition_shape(ingot_custom_call *call)
{
    const ingot_tensor *pivot = find_pivot(call);

    if (call->input_count != 1 || call->output_count != OUTPUT_COUNT)
        return refuse(call, "it takes one input and gives two outputs");
    if (call->inputs[0].type != INGOT_F32)
        return refuse(call, "its input must be f32");
    if (pivot && (pivot->type != INGOT_F32 || pivot->bytes != sizeof(float)))
        return refuse(call, "its pivot must be one float");
    for (size_t i = 0; i < OUTPUT_COUNT; i++) {
        call->outputs[i].type = INGOT_F32;
        call->outputs[i].rank = call->inputs[0].rank;
        memcpy(call->outputs[i].shape, call->inputs[0].shape, sizeof call->inputs[0].shape);
    }
    return INGOT_OK;
}

static ingot_status partition_run(ingot_custom_call *call)
{
    const ingot_tensor *attribute = find_pivot(call);
    float pivot = attribute ? *(const float *)attribute->data : 0;
    const float *x = call->inputs[0].data;
    float *low = call->outputs[LOW].buffer;
    float *high = call->outputs[HIGH].buffer;

    for (size_t i = 0; i < call->inputs[0].bytes / sizeof *x; i++) {
        low[i] = x[i] < pivot ? x[i] : 0;
        high[i] = x[i] < pivot ? 0 : x[i];
    }
    return INGOT_OK;
}

const ingot_custom_operator *ingot_plugin_v1(size_t *count)
{
    static const ingot_custom_operator operators[] = {
        {.name = "example.Partition", .shape = partition_shape, .run = partition_run},
    };

    *count = sizeof operators / sizeof operators[0];
    return operators;
}
