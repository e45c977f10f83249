/* Operators that undo a sliding window: ConvTranspose, Col2Im and MaxUnpool. */
#include "formats/graph/composites/layers.h"
#include "formats/graph/rewrite.h"
#include "formats/onnx/node.h"

static graph_value *lower_conv_transpose(onnx_node *node)
{
    graph_value *x = onnx_input(node, 0);
    graph_value *weights = onnx_input(node, 1);
    int spatial = onnx_spatial_rank(node, weights->shape.rank < 0 ? x : weights);
    transposed_geometry geometry = {.window = onnx_conv_window(node, weights, spatial),
                                    .spatial_rank = spatial};

    geometry.groups = onnx_int(node, "group", 1);
    geometry.extra = onnx_list(node, "output_padding", SIZE_MAX);
    geometry.sizes = onnx_list(node, "output_shape", SIZE_MAX);
    if (geometry.sizes) /* some exporters list the batch and the channels too */
        geometry.sizes = graph_slice(node->graph, geometry.sizes, 0, -spatial, INT64_MAX);
    if (geometry.sizes && geometry.window.padding == PADDING_EXPLICIT)
        geometry.window.padding = PADDING_SAME_LOWER;
    return graph_conv_transpose(node->graph, x, weights, onnx_optional(node, 2), &geometry);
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
    window_attributes window = onnx_window(node, spatial, NULL);
    graph_value *ones = graph_per_axis(graph, (int32_t[]){1, 1, 1}, spatial);
    graph_value *padded =
        graph_binary(graph, OP_ADD, sizes, graph_both_paddings(graph, &window, spatial));
    graph_value *room = graph_binary(graph, OP_SUBTRACT, padded,
                                     graph_covered_sizes(graph, &window, spatial, ones, kernel));
    graph_value *steps =
        graph_binary(graph, OP_DIVIDE, room, graph_per_axis(graph, window.strides, spatial));
    graph_value *taps = graph_reduce(graph, OP_REDUCE_PRODUCT, kernel, NULL, true);
    graph_value *channels = graph_binary(graph, OP_DIVIDE, graph_sizes(graph, x, 1, 2), taps);
    graph_value *shape = GRAPH_CONCAT(graph, 0, graph_sizes(graph, x, 0, 1),
                                      graph_binary(graph, OP_ADD, steps, ones), channels, taps,
                                      GRAPH_INTEGERS(graph, 1));
    graph_value *windows = graph_reshape(graph, graph_move_axis(graph, x, 3, 1, 2), shape);

    if (x->type == INGOT_BOOL)
        windows = graph_cast(graph, windows, INGOT_I64);

    graph_value *y = graph_overlap_add(
        graph, windows, &window, spatial,
        (graph_value *[]){kernel, graph_per_axis(graph, window.before, spatial), sizes});
    return graph_cast(graph, y, x->type);
}

static bool comes_from_pooling(const graph_value *indices)
{
    const graph_node *transpose = graph_made_by(indices, OP_TRANSPOSE);

    return graph_made_by(transpose ? transpose->inputs[0] : indices, OP_MAX_POOL_INDEX) != NULL;
}

/* A pooling's indices count in the shape of its input, which output_shape then is. Others count in
 * the sizes that the windows cover, as in ONNX's tests, and output_shape only adds zeros. */
static graph_value *lower_max_unpool(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = onnx_input(node, 0);
    graph_value *wanted = onnx_optional(node, 2);
    int32_t kernel[MAX_SPATIAL_RANK] = {0};
    int spatial = (int)onnx_int32s(node, "kernel_shape", kernel, MAX_SPATIAL_RANK);
    window_attributes window = onnx_window(node, spatial, NULL);
    graph_value *counts = graph_sizes(graph, x, 2, INT64_MAX);
    graph_value *sizes = graph_covered_sizes(graph, &window, spatial, counts,
                                             graph_per_axis(graph, kernel, spatial));

    if (wanted && comes_from_pooling(onnx_input(node, 1)))
        return GRAPH_ADD(graph, OP_UNPOOL, NULL, x, onnx_input(node, 1), wanted);
    sizes = graph_binary(graph, OP_SUBTRACT, sizes, graph_both_paddings(graph, &window, spatial));
    sizes = GRAPH_CONCAT(graph, 0, graph_sizes(graph, x, 0, 2), sizes);

    graph_value *y = GRAPH_ADD(graph, OP_UNPOOL, NULL, x, onnx_input(node, 1), sizes);
    if (!wanted)
        return y;

    graph_value *after = graph_binary(graph, OP_SUBTRACT, wanted, sizes);
    graph_value *before = graph_with_number(graph, OP_MULTIPLY, after, 0);
    return graph_binary(graph, OP_PAD, y, GRAPH_CONCAT(graph, 0, before, after));
}

const onnx_lowering onnx_transposed_lowerings[] = {
    {"Col2Im", lower_col2im, OP_NONE, WIDENED},
    {"ConvTranspose", lower_conv_transpose, OP_NONE, AS_FLOATS},
    {"MaxUnpool", lower_max_unpool, OP_NONE, AS_FLOATS},
    {NULL, NULL, OP_NONE, AS_GIVEN},
};
