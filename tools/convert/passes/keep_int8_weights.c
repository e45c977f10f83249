/* A float layer whose weights are dequantized at each run reads their bytes instead, if those have
 * one scale for each channel and no zero point. */
#include "tools/convert/passes/panels.h"
#include "tools/convert/passes/passes.h"

enum { MOST_MOVES = 6 };

/* The nodes that only move the weights about, last first, and the one that they come from. */
typedef struct {
    const graph_node *moves[MOST_MOVES];
    size_t count;
    const graph_node *dequantize;
} weight_path;

static bool is_move(const graph_node *node)
{
    if (node->code == OP_RESHAPE || node->code == OP_UNSQUEEZE)
        return node->inputs[1]->is_constant;
    return node->code == OP_TRANSPOSE;
}

static bool trace_weights(const graph_value *weights, weight_path *path)
{
    const graph_node *node = weights->producer;

    for (; node && is_move(node) && path->count < MOST_MOVES; node = node->inputs[0]->producer)
        path->moves[path->count++] = node;
    if (!node || node->code != OP_DEQUANTIZE || !graph_can_compute(node) ||
        node->inputs[0]->type != INGOT_I8 ||
        !shapes_equal(&node->inputs[0]->shape, &node->outputs->shape))
        return false;

    path->dequantize = node;
    return graph_is_all_zeros(node->inputs[2]);
}

/* A constant of the dequantized shape, as the layer would get it. */
static graph_value *moved(model_graph *graph, const weight_path *path, graph_value *x,
                          bool transposes)
{
    for (size_t i = path->count; i--;) {
        const graph_node *move = path->moves[i];
        graph_value *inputs[] = {x, graph_node_input(move, 1)};
        x = graph_fold(graph,
                       graph_add(graph, move->code, &move->attributes, inputs, move->input_count));
    }
    if (transposes)
        x = graph_fold(graph, graph_move_axis(graph, x, 2, 0, 1));
    return graph_temporary(graph, x);
}

/* NULL if a scale changes within a channel. */
static graph_value *channel_scales(model_graph *graph, graph_value *all, int channel_axis)
{
    size_t channels = shape_product(&all->shape, 0, channel_axis + 1);
    size_t depth = shape_product(&all->shape, channel_axis + 1, all->shape.rank);
    const float *each = graph_data(graph, all);

    for (size_t i = 0; each && i < channels * depth; i++)
        if (each[i] != each[i - i % depth])
            return NULL;

    graph_value *scales =
        graph_constant(graph, INGOT_F32, &(tensor_shape){1, {(int64_t)channels}}, LAYOUT_ROWS);
    for (size_t i = 0; each && scales->block && i < channels; i++)
        ((float *)scales->block)[i] = each[i * depth];
    return scales;
}

/* With their `scales`; or NULL. */
static graph_value *byte_panels(model_graph *graph, const graph_value *weights, int channel_axis,
                                bool transposes)
{
    weight_path path = {.count = 0};

    if (!trace_weights(weights, &path))
        return NULL;

    graph_value *const *source = path.dequantize->inputs;
    graph_value *codes = moved(graph, &path, source[0], transposes);
    if (!suits_panels(codes, channel_axis))
        return NULL;

    graph_value *spread =
        graph_binary(graph, OP_EXPAND, source[1], graph_sizes(graph, source[0], 0, INT64_MAX));
    graph_value *scales = channel_scales(
        graph, moved(graph, &path, graph_fold(graph, spread), transposes), channel_axis);
    if (!scales)
        return NULL;

    graph_value *panels = graph_panels(graph, codes, channel_axis, LAYOUT_PLAIN_PANELS);
    panels->scales = scales;
    return panels;
}

graph_value *keep_int8_weights(model_graph *graph, graph_node *node)
{
    bool is_conv = node->code == OP_CONV;

    if (!is_conv && (node->code != OP_MATMUL || node->inputs[LAYER_WEIGHTS]->shape.rank != 2 ||
                     node->inputs[LAYER_X]->shape.rank < 1))
        return NULL;

    bool transposes = !is_conv && !node->attributes.of_matmul.transpose_b;
    graph_value *weights = node->inputs[LAYER_WEIGHTS];
    if (!weights->producer)
        return NULL;

    graph_value **panels = transposes ? &weights->transposed : &weights->narrowed;
    if (!*panels || !(*panels)->uses)
        *panels = byte_panels(graph, weights, is_conv, transposes);
    if (!*panels)
        return NULL;
    return GRAPH_ADD(graph, is_conv ? OP_CONV : OP_DENSE, is_conv ? &node->attributes : NULL,
                     node->inputs[LAYER_X], *panels, graph_node_input(node, LAYER_BIAS),
                     graph_node_input(node, LAYER_RESIDUAL), (*panels)->scales);
}
