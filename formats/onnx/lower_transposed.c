/* Operators that undo a sliding window: ConvTranspose, Col2Im and MaxUnpool. */
#include <math.h>

#include "formats/graph/layers.h"
#include "formats/graph/rewrite.h"
#include "formats/onnx/node.h"

/* The explicit padding on both sides of each axis. */
static graph_value *both_paddings(model_graph *graph, const window_attributes *window, int spatial)
{
    graph_value *before = graph_per_axis(graph, window->before, spatial);

    return graph_binary(graph, OP_ADD, before, graph_per_axis(graph, window->after, spatial));
}

/* The sizes that so many windows span, with the padding. */
static graph_value *spanned_sizes(model_graph *graph, const window_attributes *window, int spatial,
                                  graph_value *counts, graph_value *kernel)
{
    graph_value *strides = graph_per_axis(graph, window->strides, spatial);
    graph_value *dilations = graph_per_axis(graph, window->dilations, spatial);
    graph_value *last_start =
        graph_binary(graph, OP_MULTIPLY, graph_with_number(graph, OP_SUBTRACT, counts, 1), strides);
    graph_value *last_tap = graph_binary(
        graph, OP_MULTIPLY, graph_with_number(graph, OP_SUBTRACT, kernel, 1), dilations);

    return graph_binary(graph, OP_ADD, last_start, graph_with_number(graph, OP_ADD, last_tap, 1));
}

static graph_value *lower_conv_transpose(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = onnx_input(node, 0);
    graph_value *weights = onnx_input(node, 1);
    graph_value *bias = onnx_optional(node, 2);
    int spatial = onnx_spatial_rank(node, weights->shape.rank < 0 ? x : weights);
    window_attributes window = onnx_window(node, spatial);
    graph_value *counts = graph_sizes(graph, x, 2, INT64_MAX);
    graph_value *kernel = graph_sizes(graph, weights, 2, INT64_MAX);
    graph_value *full = spanned_sizes(graph, &window, spatial, counts, kernel);
    graph_value *extra = onnx_list(node, "output_padding", SIZE_MAX);
    graph_value *sizes = onnx_list(node, "output_shape", SIZE_MAX);
    graph_value *before = graph_per_axis(graph, window.before, spatial);

    if (extra)
        full = graph_binary(graph, OP_ADD, full, extra);
    if (sizes) /* some exporters list the batch and the channels too */
        sizes = graph_slice(graph, sizes, 0, -spatial, INT64_MAX);
    else if (window.padding != PADDING_EXPLICIT)
        sizes = graph_binary(graph, OP_MULTIPLY, counts,
                             graph_per_axis(graph, window.strides, spatial));
    if (sizes) {
        graph_value *total =
            graph_clip(graph, graph_binary(graph, OP_SUBTRACT, full, sizes), 0, INFINITY);
        total = graph_with_number(graph, OP_ADD, total, window.padding != PADDING_SAME_UPPER);
        before = graph_with_number(graph, OP_DIVIDE, total, 2);
    } else {
        sizes = graph_binary(graph, OP_SUBTRACT, full, both_paddings(graph, &window, spatial));
    }

    graph_value *windows =
        graph_weighted_windows(graph, x, weights, onnx_int(node, "group", 1), spatial);
    graph_value *y = graph_overlap_add(graph, windows, &window, spatial,
                                       (graph_value *[]){kernel, before, sizes});
    return bias ? graph_binary(graph, OP_ADD, y, graph_per_channel(graph, bias, spatial + 2)) : y;
}

static graph_value *lower_col2im(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = onnx_input(node, 0);
    graph_value *sizes = onnx_input(node, 1);
    graph_value *kernel = onnx_input(node, 2);
    int64_t listed = sizes->shape.rank == 1 ? sizes->shape.dims[0] : DIM_UNKNOWN;

    if (listed < 1 || listed > MAX_SPATIAL_RANK)
        return ONNX_UNSUPPORTED(node, "image_shape must be known to have 1 to %d sizes",
                                MAX_SPATIAL_RANK);

    int spatial = (int)listed;
    window_attributes window = onnx_window(node, spatial);
    graph_value *ones = graph_per_axis(graph, (int32_t[]){1, 1, 1}, spatial);
    graph_value *padded =
        graph_binary(graph, OP_ADD, sizes, both_paddings(graph, &window, spatial));
    graph_value *room = graph_binary(graph, OP_SUBTRACT, padded,
                                     spanned_sizes(graph, &window, spatial, ones, kernel));
    graph_value *steps =
        graph_binary(graph, OP_DIVIDE, room, graph_per_axis(graph, window.strides, spatial));
    graph_value *taps = graph_reduce(graph, OP_REDUCE_PRODUCT, kernel, NULL, true);
    graph_value *channels = graph_binary(graph, OP_DIVIDE, graph_sizes(graph, x, 1, 2), taps);
    graph_value *shape = GRAPH_CONCAT(graph, 0, graph_sizes(graph, x, 0, 1),
                                      graph_binary(graph, OP_ADD, steps, ones), channels, taps,
                                      GRAPH_INTEGERS(graph, 1));
    graph_value *windows = graph_reshape(graph, graph_move_axis(graph, x, 3, 1, 2), shape);

    return graph_overlap_add(
        graph, windows, &window, spatial,
        (graph_value *[]){kernel, graph_per_axis(graph, window.before, spatial), sizes});
}

static bool comes_from_pooling(const graph_value *indices)
{
    const graph_node *transpose = graph_made_by(indices, OP_TRANSPOSE);

    return graph_made_by(transpose ? transpose->inputs[0] : indices, OP_MAX_POOL_INDEX) != NULL;
}

/* A pooling's indices count in the shape of its input, which output_shape then is. Others count in
 * the sizes that the windows span, as in ONNX's tests, and output_shape only adds zeros. */
static graph_value *lower_max_unpool(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = onnx_input(node, 0);
    graph_value *wanted = onnx_optional(node, 2);
    int32_t kernel[MAX_SPATIAL_RANK] = {0};
    int spatial = (int)onnx_int32s(node, "kernel_shape", kernel, MAX_SPATIAL_RANK);
    window_attributes window = onnx_window(node, spatial);
    graph_value *counts = graph_sizes(graph, x, 2, INT64_MAX);
    graph_value *sizes =
        spanned_sizes(graph, &window, spatial, counts, graph_per_axis(graph, kernel, spatial));

    if (wanted && comes_from_pooling(onnx_input(node, 1)))
        return GRAPH_ADD(graph, OP_UNPOOL, NULL, x, onnx_input(node, 1), wanted);
    sizes = graph_binary(graph, OP_SUBTRACT, sizes, both_paddings(graph, &window, spatial));
    sizes = GRAPH_CONCAT(graph, 0, graph_sizes(graph, x, 0, 2), sizes);

    graph_value *y = GRAPH_ADD(graph, OP_UNPOOL, NULL, x, onnx_input(node, 1), sizes);
    if (!wanted)
        return y;

    graph_value *after = graph_binary(graph, OP_SUBTRACT, wanted, sizes);
    graph_value *before = graph_with_number(graph, OP_MULTIPLY, after, 0);
    return graph_binary(graph, OP_PAD, y, GRAPH_CONCAT(graph, 0, before, after));
}

const onnx_lowering onnx_transposed_lowerings[] = {
    {"Col2Im", lower_col2im, OP_NONE, AS_FLOATS},
    {"ConvTranspose", lower_conv_transpose, OP_NONE, AS_FLOATS},
    {"MaxUnpool", lower_max_unpool, OP_NONE, AS_FLOATS},
    {NULL, NULL, OP_NONE, AS_GIVEN},
};
