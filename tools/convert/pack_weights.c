/* Stores a layer's weights as panels, which kernels read where they lie. */
#include <string.h>

#include "kernels/kernels.h"
#include "tools/convert/passes.h"

/* With fewer channels, a panel would be mostly padding. */
enum { FEWEST_CHANNELS = FLAT_PANEL_WIDTH / 2 };

/* `rows` may be unaligned. */
static void pack_panel(const char *rows, size_t width, size_t depth, float *panel)
{
    if (width < FLAT_PANEL_WIDTH)
        memset(panel, 0, depth * FLAT_PANEL_WIDTH * sizeof(float));
    for (size_t k = 0; k < depth; k++)
        for (size_t channel = 0; channel < width; channel++)
            memcpy(&panel[k * FLAT_PANEL_WIDTH + channel],
                   rows + (channel * depth + k) * sizeof(float), sizeof(float));
}

static graph_value *packed(model_graph *graph, const graph_value *weights, int channel_axis)
{
    const tensor_shape *shape = &weights->shape;
    size_t groups = shape_product(shape, 0, channel_axis);
    size_t channels = (size_t)shape->dims[channel_axis];
    size_t depth = shape_product(shape, channel_axis + 1, shape->rank);
    bool is_float = weights->type == INGOT_F32;
    graph_value *result =
        graph_constant(graph, is_float ? INGOT_F32 : INGOT_I8, shape, LAYOUT_PANELS);
    const char *rows = weights->data;
    char *panel = result->block;

    for (size_t group = 0; panel && group < groups; group++) {
        for (size_t first = 0; first < channels; first += FLAT_PANEL_WIDTH) {
            size_t width = size_min(channels - first, FLAT_PANEL_WIDTH);
            if (is_float)
                pack_panel(rows, width, depth, (void *)panel);
            else
                pack_integer_panel((const uint8_t *)rows, width, depth, weights->type == INGOT_I8,
                                   (int8_t *)panel);
            rows += type_bytes(weights->type, width * depth);
            panel += FLAT_PANEL_WIDTH *
                     (is_float ? depth * sizeof(float) : round_up(depth, FLAT_PANEL_QUAD));
        }
    }
    return result;
}

static bool takes_panels(const graph_node *node, const graph_value *weights)
{
    if (node->code == OP_DENSE || node->code == OP_CONV)
        return weights->type == INGOT_F32;
    return (node->code == OP_INTEGER_CONV || node->code == OP_DYNAMIC_DENSE ||
            (node->code == OP_INTEGER_MATMUL && weights->shape.rank == 2)) &&
           (weights->type == INGOT_I8 || weights->type == INGOT_U8);
}

/* The zero point of u8 weights, once a panel has lowered them to i8. */
static graph_value *lowered_zero(model_graph *graph, graph_value *zero)
{
    if (!zero)
        return graph_number(graph, INGOT_I32, INT8_MIN);
    zero = graph_fold(graph, graph_cast(graph, zero, INGOT_I64));
    zero = graph_fold(graph, graph_with_number(graph, OP_ADD, zero, INT8_MIN));
    return graph_fold(graph, graph_cast(graph, zero, INGOT_I32));
}

graph_value *pack_weights(model_graph *graph, graph_node *node)
{
    int channel_axis = node->code == OP_CONV || node->code == OP_INTEGER_CONV ? 1 : 0;
    graph_value *weights = graph_node_input(node, 1);
    graph_value *inputs[INTEGER_INPUT_COUNT];

    if (!takes_panels(node, weights) || !weights->is_constant ||
        weights->shape.rank < channel_axis + 2 || !graph_value_bytes(weights) ||
        weights->shape.dims[channel_axis] < FEWEST_CHANNELS)
        return NULL;
    if (!weights->packed)
        weights->packed = packed(graph, weights, channel_axis);
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        inputs[i] = i == 1 ? weights->packed : graph_node_input(node, i);
    if (weights->type == INGOT_U8)
        inputs[INTEGER_WEIGHT_ZERO] = lowered_zero(graph, inputs[INTEGER_WEIGHT_ZERO]);
    return graph_add(graph, node->code, &node->attributes, inputs, COUNT_OF(inputs));
}
