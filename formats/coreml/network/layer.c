#include "formats/coreml/network/layer.h"

#include "formats/source/constants.h"

graph_value *layer_raw(coreml_layer *layer, size_t index)
{
    layer->asked->input_count = size_max(layer->asked->input_count, index + 1);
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

pb_field layer_field(const coreml_layer *layer, uint32_t field)
{
    layer_ask(layer, layer->params, field);
    return pb_find(layer->params, field);
}

pb_bytes layer_nth(const coreml_layer *layer, uint32_t field, size_t index)
{
    layer_ask(layer, layer->params, field);
    return pb_nth(layer->params, field, index);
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
    return narrow_field(layer, field, layer_field(layer, field).scalar);
}

float layer_float(const coreml_layer *layer, uint32_t field)
{
    return pb_float(layer_field(layer, field).scalar);
}

bool layer_flag(const coreml_layer *layer, uint32_t field)
{
    return layer_field(layer, field).scalar != 0;
}

pb_bytes layer_part(const coreml_layer *layer, uint32_t field)
{
    return layer_field(layer, field).bytes;
}

uint32_t layer_mode(coreml_layer *layer, uint32_t field, uint32_t count)
{
    return expect_mode(layer->graph, "its parameters", layer_field(layer, field), count);
}

graph_value *layer_list(coreml_layer *layer, pb_bytes message, uint32_t field)
{
    layer_ask(layer, message, field);
    return graph_scalar_vector(layer->graph, INGOT_I64, pb_scalars_of(message, field, PB_VARINT));
}

size_t layer_int32s(coreml_layer *layer, pb_bytes message, uint32_t field, int32_t *values,
                    size_t capacity)
{
    pb_scalars list = pb_scalars_of(message, field, PB_VARINT);
    size_t count = 0;

    layer_ask(layer, message, field);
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

    EXPECT_FIELDS(layer->graph, "its borders", borders, BORDER_EDGES);
    if (pb_count(borders, BORDER_EDGES) > 2)
        (void)LAYER_INVALID(layer, "it has borders for more than a height and a width");
    for (size_t axis = 0; axis < 2; axis++) {
        pb_bytes edges = pb_nth(borders, BORDER_EDGES, axis);
        EXPECT_FIELDS(layer->graph, "its borders' edges", edges, EDGE_START, EDGE_END);
        layer_int32s(layer, edges, EDGE_START, &amounts[2 * axis], 1);
        layer_int32s(layer, edges, EDGE_END, &amounts[2 * axis + 1], 1);
    }
}
