#include "formats/graph/layers.h"

#include "formats/graph/expressions.h"

graph_value *graph_channels_last(model_graph *graph, graph_value *x, int rank)
{
    return graph_move_axis(graph, x, rank, 1, rank - 1);
}

graph_value *graph_channels_first(model_graph *graph, graph_value *x, int rank)
{
    return graph_move_axis(graph, x, rank, rank - 1, 1);
}

/* [channels, 1, kernel...] to [kernel..., channels] */
static graph_value *depthwise_weights(model_graph *graph, graph_value *weights, int rank)
{
    weights = graph_binary(graph, OP_SQUEEZE, weights, GRAPH_INTEGERS(graph, 1));
    return graph_move_axis(graph, weights, rank - 1, 0, rank - 2);
}

graph_value *graph_grouped_weights(model_graph *graph, graph_value *weights, int rank,
                                   int64_t groups)
{
    if (rank < 3 || rank > 2 + MAX_SPATIAL_RANK)
        return GRAPH_FAIL(graph, INGOT_UNSUPPORTED,
                          "expected weights for 1 to %d spatial axes, got %s", MAX_SPATIAL_RANK,
                          describe_tensor(weights->type, &weights->shape).text);
    if (groups < 1)
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "%lld groups are too few", (long long)groups);

    graph_value *moved = graph_channels_last(graph, weights, rank);
    graph_value *rest = graph_sizes(graph, moved, 1, INT64_MAX);
    if (groups == 1)
        return graph_binary(graph, OP_UNSQUEEZE, moved, GRAPH_INTEGERS(graph, 0));
    return graph_reshape(graph, moved,
                         GRAPH_CONCAT(graph, 0, GRAPH_INTEGERS(graph, groups, -1), rest));
}

graph_value *graph_conv(model_graph *graph, graph_value *x, graph_value *weights, graph_value *bias,
                        int64_t groups, const window_attributes *window)
{
    const tensor_shape *shape = &weights->shape;
    int rank = shape->rank == RANK_UNKNOWN ? x->shape.rank : shape->rank;
    conv_attributes attributes = {.window = *window};
    bool is_depthwise = groups > 1 && shape->rank >= 3 && shape->rank <= 2 + MAX_SPATIAL_RANK &&
                        shape->dims[0] == groups && shape->dims[1] == 1;

    weights = is_depthwise ? depthwise_weights(graph, weights, rank)
                           : graph_grouped_weights(graph, weights, rank, groups);
    x = graph_channels_last(graph, x, rank);
    x = GRAPH_ADD(graph, is_depthwise ? OP_DEPTHWISE_CONV : OP_CONV, &attributes, x, weights, bias);
    return graph_channels_first(graph, x, rank);
}

graph_value *graph_pool(model_graph *graph, op_code code, graph_value *x, int spatial_rank,
                        const void *attributes)
{
    x = graph_channels_last(graph, x, spatial_rank + 2);
    return graph_channels_first(graph, GRAPH_ADD(graph, code, attributes, x), spatial_rank + 2);
}

graph_value *graph_per_channel(model_graph *graph, graph_value *vector, int rank)
{
    if (rank <= 2)
        return vector;
    return graph_binary(graph, OP_UNSQUEEZE, vector, graph_axes(graph, 1, rank - 1));
}

graph_value *graph_per_axis(model_graph *graph, const int32_t *values, int spatial_rank)
{
    int64_t wide[MAX_SPATIAL_RANK] = {0};

    for (int i = 0; i < spatial_rank; i++)
        wide[i] = values[i];
    return graph_integers(graph, wide, (size_t)spatial_rank);
}

graph_value *graph_weighted_windows(model_graph *graph, graph_value *x, graph_value *weights,
                                    int64_t groups, int spatial_rank)
{
    if (groups < 1 || groups > INT32_MAX)
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "%lld groups are out of range",
                          (long long)groups);

    conv_attributes pointwise = {.window = {.strides = {1, 1, 1}, .dilations = {1, 1, 1}}};
    graph_value *count = GRAPH_INTEGERS(graph, groups);
    graph_value *inputs = graph_binary(graph, OP_DIVIDE, graph_sizes(graph, weights, 0, 1), count);
    graph_value *outputs = graph_sizes(graph, weights, 1, 2);
    graph_value *taps = graph_size_product(graph, weights, 2, INT64_MAX);
    graph_value *columns = graph_binary(graph, OP_MULTIPLY, taps, outputs);
    graph_value *ones = graph_per_axis(graph, pointwise.window.strides, spatial_rank);

    weights = graph_reshape(graph, weights, GRAPH_CONCAT(graph, 0, count, inputs, outputs, taps));
    weights = graph_transpose(graph, weights, (transpose_attributes){{0, 3, 2, 1}, 4});
    weights = graph_reshape(graph, weights, GRAPH_CONCAT(graph, 0, count, columns, ones, inputs));
    x = graph_channels_last(graph, x, spatial_rank + 2);

    graph_value *sizes = GRAPH_CONCAT(graph, 0, graph_sizes(graph, x, 0, -1), count, taps, outputs);
    return graph_reshape(graph, GRAPH_ADD(graph, OP_CONV, &pointwise, x, weights), sizes);
}

graph_value *graph_overlap_add(model_graph *graph, graph_value *windows,
                               const window_attributes *window, int spatial_rank,
                               graph_value *const geometry[3])
{
    overlap_attributes attributes;

    for (int i = 0; i < MAX_SPATIAL_RANK; i++) {
        attributes.strides[i] = window->strides[i];
        attributes.dilations[i] = window->dilations[i];
    }

    graph_value *y = GRAPH_ADD(graph, OP_OVERLAP_ADD, &attributes, windows, geometry[0],
                               geometry[1], geometry[2]);
    return graph_channels_first(graph, y, spatial_rank + 2);
}
