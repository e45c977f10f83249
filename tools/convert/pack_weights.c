/* Stores a layer's weights as panels, which kernels read where they lie. */
#include <string.h>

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
    graph_value *result = graph_constant(graph, INGOT_F32, shape, LAYOUT_PANELS);
    const char *rows = weights->data;
    float *panel = result->block;

    for (size_t group = 0; panel && group < groups; group++) {
        for (size_t first = 0; first < channels; first += FLAT_PANEL_WIDTH) {
            size_t width = size_min(channels - first, FLAT_PANEL_WIDTH);
            pack_panel(rows, width, depth, panel);
            rows += width * depth * sizeof(float);
            panel += FLAT_PANEL_WIDTH * depth;
        }
    }
    return result;
}

graph_value *pack_weights(model_graph *graph, graph_node *node)
{
    int channel_axis = node->code == OP_CONV ? 1 : 0;
    graph_value *weights = graph_node_input(node, 1);

    if ((node->code != OP_DENSE && node->code != OP_CONV) || !weights->is_constant ||
        weights->type != INGOT_F32 || weights->shape.rank < channel_axis + 2 ||
        !graph_value_bytes(weights) || weights->shape.dims[channel_axis] < FEWEST_CHANNELS)
        return NULL;
    if (!weights->packed)
        weights->packed = packed(graph, weights, channel_axis);
    return GRAPH_ADD(graph, node->code, &node->attributes, node->inputs[0], weights->packed,
                     graph_node_input(node, 2), graph_node_input(node, 3));
}
