/* Convolution, pooling and transposed convolution. */
#include <math.h>

#include "formats/graph/composites/layers.h"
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

/* ---- Transposed convolution ------------------------------------------------------------------ */

graph_value *graph_both_paddings(model_graph *graph, const window_attributes *window,
                                 int spatial_rank)
{
    graph_value *before = graph_per_axis(graph, window->before, spatial_rank);

    return graph_binary(graph, OP_ADD, before, graph_per_axis(graph, window->after, spatial_rank));
}

graph_value *graph_covered_sizes(model_graph *graph, const window_attributes *window,
                                 int spatial_rank, graph_value *counts, graph_value *kernel)
{
    graph_value *strides = graph_per_axis(graph, window->strides, spatial_rank);
    graph_value *dilations = graph_per_axis(graph, window->dilations, spatial_rank);
    graph_value *last_start =
        graph_binary(graph, OP_MULTIPLY, graph_with_number(graph, OP_SUBTRACT, counts, 1), strides);
    graph_value *last_tap = graph_binary(
        graph, OP_MULTIPLY, graph_with_number(graph, OP_SUBTRACT, kernel, 1), dilations);

    return graph_binary(graph, OP_ADD, last_start, graph_with_number(graph, OP_ADD, last_tap, 1));
}

/* What each pixel adds to each tap of its window. */
static graph_value *weighted_windows(model_graph *graph, graph_value *x, graph_value *weights,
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

graph_value *graph_conv_transpose(model_graph *graph, graph_value *x, graph_value *weights,
                                  graph_value *bias, const transposed_geometry *geometry)
{
    const window_attributes *window = &geometry->window;
    int spatial = geometry->spatial_rank;
    graph_value *counts = graph_sizes(graph, x, 2, INT64_MAX);
    graph_value *kernel = graph_sizes(graph, weights, 2, INT64_MAX);
    graph_value *full = graph_covered_sizes(graph, window, spatial, counts, kernel);
    graph_value *before = graph_per_axis(graph, window->before, spatial);
    graph_value *sizes = geometry->sizes;

    if (geometry->extra)
        full = graph_binary(graph, OP_ADD, full, geometry->extra);
    if (window->padding != PADDING_EXPLICIT) {
        if (!sizes)
            sizes = graph_binary(graph, OP_MULTIPLY, counts,
                                 graph_per_axis(graph, window->strides, spatial));

        graph_value *total =
            graph_clip(graph, graph_binary(graph, OP_SUBTRACT, full, sizes), 0, INFINITY);
        total = graph_with_number(graph, OP_ADD, total, window->padding == PADDING_SAME_LOWER);
        before = graph_with_number(graph, OP_DIVIDE, total, 2);
    } else if (!sizes) {
        sizes = graph_binary(graph, OP_SUBTRACT, full, graph_both_paddings(graph, window, spatial));
    }

    graph_value *windows = weighted_windows(graph, x, weights, geometry->groups, spatial);
    graph_value *y = graph_overlap_add(graph, windows, window, spatial,
                                       (graph_value *[]){kernel, before, sizes});
    return bias ? graph_binary(graph, OP_ADD, y, graph_per_channel(graph, bias, spatial + 2)) : y;
}
