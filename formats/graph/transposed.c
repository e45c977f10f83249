#include "formats/graph/transposed.h"

#include <math.h>

#include "formats/graph/expressions.h"
#include "formats/graph/layers.h"

graph_value *graph_both_paddings(model_graph *graph, const window_attributes *window,
                                 int spatial_rank)
{
    graph_value *before = graph_per_axis(graph, window->before, spatial_rank);

    return graph_binary(graph, OP_ADD, before, graph_per_axis(graph, window->after, spatial_rank));
}

graph_value *graph_spanned_sizes(model_graph *graph, const window_attributes *window,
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
    graph_value *full = graph_spanned_sizes(graph, window, spatial, counts, kernel);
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
