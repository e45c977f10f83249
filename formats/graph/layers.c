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
    bool is_depthwise = x->type != INGOT_F64 && groups > 1 && shape->rank >= 3 &&
                        shape->rank <= 2 + MAX_SPATIAL_RANK && shape->dims[0] == groups &&
                        shape->dims[1] == 1;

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

graph_value *graph_l2_pool(model_graph *graph, graph_value *x, int spatial_rank,
                           const pool_attributes *attributes)
{
    x = graph_binary(graph, OP_MULTIPLY, x, x);
    return graph_unary(graph, OP_SQRT, graph_pool(graph, OP_SUM_POOL, x, spatial_rank, attributes));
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
