#include "formats/coreml/network/layer.h"

#include "formats/graph/constants.h"

graph_value *layer_raw(coreml_layer *layer, size_t index)
{
    if (index >= layer->input_count)
        return LAYER_INVALID(layer, "input %zu is missing", index);
    return layer->inputs[index];
}

graph_value *layer_as(coreml_layer *layer, size_t index, ingot_type type)
{
    return graph_cast(layer->graph, layer_raw(layer, index), type);
}

graph_value *layer_input(coreml_layer *layer, size_t index)
{
    return layer_as(layer, index, INGOT_F32);
}

int layer_rank(coreml_layer *layer, size_t index, int least)
{
    const graph_value *x = layer_raw(layer, index);

    if (x->shape.rank >= least)
        return x->shape.rank;
    (void)LAYER_INVALID(layer, "expected at least %d axes, got %s", least,
                        describe_tensor(x->type, &x->shape).text);
    return least;
}

static int32_t narrow_field(coreml_layer *layer, uint32_t field, uint64_t scalar)
{
    if ((int64_t)scalar >= INT32_MIN && (int64_t)scalar <= INT32_MAX)
        return (int32_t)(int64_t)scalar;
    (void)LAYER_INVALID(layer, "parameter %u is out of range: %lld", (unsigned)field,
                        (long long)scalar);
    return 0;
}

int32_t layer_int(coreml_layer *layer, uint32_t field)
{
    return narrow_field(layer, field, pb_find(layer->params, field).scalar);
}

float layer_float(const coreml_layer *layer, uint32_t field)
{
    return pb_float(pb_find(layer->params, field).scalar);
}

bool layer_flag(const coreml_layer *layer, uint32_t field)
{
    return pb_find(layer->params, field).scalar != 0;
}

pb_bytes layer_part(const coreml_layer *layer, uint32_t field)
{
    return pb_find(layer->params, field).bytes;
}

uint32_t layer_mode(coreml_layer *layer, uint32_t field, uint32_t count)
{
    uint64_t mode = pb_find(layer->params, field).scalar;

    if (mode < count)
        return (uint32_t)mode;
    (void)LAYER_UNSUPPORTED(layer, "parameter %u has the unknown mode %llu", (unsigned)field,
                            (unsigned long long)mode);
    return 0;
}

graph_value *layer_list(coreml_layer *layer, pb_bytes message, uint32_t field)
{
    return graph_scalar_vector(layer->graph, INGOT_I64, pb_scalars_of(message, field, PB_VARINT));
}

size_t layer_int32s(coreml_layer *layer, pb_bytes message, uint32_t field, int32_t *values,
                    size_t capacity)
{
    pb_scalars list = pb_scalars_of(message, field, PB_VARINT);
    size_t count = 0;

    for (uint64_t value = 0; pb_next_scalar(&list, &value); count++) {
        if (count == capacity) {
            (void)LAYER_INVALID(layer, "parameter %u has more than %zu values", (unsigned)field,
                                capacity);
            break;
        }
        values[count] = narrow_field(layer, field, value);
    }
    return count;
}

float layer_nonzero(const coreml_layer *layer, uint32_t field, float fallback)
{
    float number = layer_float(layer, field);

    return number == 0 ? fallback : number;
}

void layer_pair(coreml_layer *layer, uint32_t field, int32_t fallback, int32_t pair[2])
{
    pair[0] = pair[1] = fallback;
    if (layer_int32s(layer, layer->params, field, pair, 2) == 1)
        (void)LAYER_INVALID(layer, "parameter %u needs a height and a width", (unsigned)field);
}

void layer_borders(coreml_layer *layer, pb_bytes borders, int32_t amounts[4])
{
    enum { BORDER_EDGES = 10, EDGE_START = 1, EDGE_END };

    for (size_t axis = 0; axis < 2; axis++) {
        pb_bytes edges = pb_nth(borders, BORDER_EDGES, axis);
        layer_int32s(layer, edges, EDGE_START, &amounts[2 * axis], 1);
        layer_int32s(layer, edges, EDGE_END, &amounts[2 * axis + 1], 1);
    }
}
