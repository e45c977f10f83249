/* A float layer whose weights are dequantized at each run reads them as int8 instead, if they have
 * one scale for each channel and no zero point. */
#include "tools/convert/passes/panels.h"
#include "tools/convert/passes/passes.h"

/* A constant of the dequantized shape, as the layer would get it. */
static graph_value *moved(model_graph *graph, const move_path *path, graph_value *x,
                          bool transposes)
{
    x = graph_repeat_moves(graph, path, x);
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

/* NULL unless the weights suit. */
static graph_value *int8_panels(model_graph *graph, graph_value *weights, int channel_axis,
                                bool transposes, graph_value **scales)
{
    move_path path = {.count = 0};
    graph_value *real = NULL;

    if (!graph_match(weights, P_MOVED(&path, P_BIND(&real, P_OP(OP_DEQUANTIZE, NULL)))))
        return NULL;

    graph_value *const *source = real->producer->inputs;
    if (!graph_can_compute(real->producer) || source[0]->type != INGOT_I8 ||
        !shapes_equal(&source[0]->shape, &real->shape) || !graph_is_all_zeros(source[2]))
        return NULL;

    graph_value *codes = moved(graph, &path, source[0], transposes);
    if (!suits_panels(codes, channel_axis))
        return NULL;

    graph_value *all =
        graph_binary(graph, OP_EXPAND, source[1], graph_sizes(graph, source[0], 0, INT64_MAX));
    *scales = channel_scales(graph, moved(graph, &path, graph_fold(graph, all), transposes),
                             channel_axis);
    return *scales ? graph_panels(graph, codes, channel_axis, LAYOUT_PLAIN_PANELS) : NULL;
}

/* The context is two caches: for weights as they are, and transposed. */
static graph_value *read_int8_weights(model_graph *graph, graph_node *node, void *context)
{
    bool is_conv = node->code == OP_CONV;

    if (!is_conv && (node->code != OP_MATMUL || node->inputs[LAYER_WEIGHTS]->shape.rank != 2 ||
                     node->inputs[LAYER_X]->shape.rank < 1))
        return NULL;

    bool transposes = !is_conv && !node->attributes.of_matmul.transpose_b;
    panel_cache *cache = (panel_cache *)context + transposes;
    graph_value *weights = node->inputs[LAYER_WEIGHTS];
    graph_value **panels = value_map_slot(graph, &cache->panels, weights);
    graph_value **scales = value_map_slot(graph, &cache->scales, weights);
    if (!*panels)
        *panels = int8_panels(graph, weights, is_conv, transposes, scales);
    if (!*panels)
        return NULL;
    return GRAPH_ADD(graph, is_conv ? OP_CONV : OP_DENSE, is_conv ? &node->attributes : NULL,
                     node->inputs[LAYER_X], *panels, graph_node_input(node, LAYER_BIAS),
                     graph_node_input(node, LAYER_RESIDUAL), *scales);
}

void keep_int8_weights(model_graph *graph, const ingot_convert_options *options)
{
    (void)options;
    graph_rewrite(graph, read_int8_weights, (panel_cache[2]){0});
}
