/* Pooling, and the normalization that pools along the channels. */
#include "formats/graph/layers.h"
#include "formats/onnx/node.h"

static graph_value *pool_of(onnx_node *node, op_code code, graph_value *x)
{
    pool_index_attributes attributes = {.pool.count_padding =
                                            onnx_int(node, "count_include_pad", 0) != 0,
                                        .column_major = onnx_int(node, "storage_order", 0) != 0};
    int spatial = (int)onnx_int32s(node, "kernel_shape", attributes.pool.kernel, MAX_SPATIAL_RANK);

    attributes.pool.window = onnx_window(node, spatial);
    return graph_pool(node->graph, code, x, spatial, &attributes);
}

static graph_value *lower_pool(onnx_node *node)
{
    if (node->code == OP_MAX_POOL && node->output_count > 1)
        node->outputs[1] = pool_of(node, OP_MAX_POOL_INDEX, onnx_input(node, 0));
    return pool_of(node, node->code, onnx_input(node, 0));
}

static graph_value *lower_lp_pool(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = onnx_input(node, 0);
    double power = node->opset < 2 ? onnx_float(node, "p", 2) : (double)onnx_int(node, "p", 2);

    if (!(power > 0))
        return ONNX_INVALID(node, "p is not positive");
    x = graph_with_number(graph, OP_POWER, graph_unary(graph, OP_ABS, x), power);
    x = node->code == OP_SUM_POOL
            ? pool_of(node, OP_SUM_POOL, x)
            : graph_reduce(graph, OP_REDUCE_SUM, x, graph_axes(graph, 2, onnx_rank(node, x)), true);
    return graph_with_number(graph, OP_POWER, x, 1 / power);
}

static graph_value *lower_lrn(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = onnx_input(node, 0);
    int32_t size = onnx_int32(node, "size", 0);

    if (size < 1)
        return ONNX_INVALID(node, "size is not positive");

    pool_attributes pool = {.window = {.strides = {1},
                                       .dilations = {1},
                                       .before = {(size - 1) / 2},
                                       .after = {size / 2}},
                            .kernel = {size}};
    graph_value *front = graph_sizes(graph, x, 0, 2);
    graph_value *rows = GRAPH_CONCAT(graph, 0, front, graph_size_product(graph, x, 2, INT64_MAX));
    graph_value *sums = graph_reshape(graph, graph_binary(graph, OP_MULTIPLY, x, x), rows);

    sums = GRAPH_ADD(graph, OP_SUM_POOL, &pool, sums);
    sums = graph_reshape(graph, sums, graph_unary(graph, OP_SHAPE, x));
    sums = graph_with_number(graph, OP_MULTIPLY, sums,
                             (double)onnx_float(node, "alpha", 1e-4f) / size);
    sums = graph_with_number(graph, OP_ADD, sums, onnx_float(node, "bias", 1));
    return graph_binary(graph, OP_DIVIDE, x,
                        graph_with_number(graph, OP_POWER, sums, onnx_float(node, "beta", 0.75f)));
}

const onnx_lowering onnx_pooling_lowerings[] = {
    {"AveragePool", lower_pool, OP_AVERAGE_POOL, AS_FLOATS},
    {"GlobalLpPool", lower_lp_pool, OP_REDUCE_SUM, WIDENED},
    {"LRN", lower_lrn, OP_NONE, AS_FLOATS},
    {"LpPool", lower_lp_pool, OP_SUM_POOL, AS_FLOATS},
    {"MaxPool", lower_pool, OP_MAX_POOL, AS_FLOATS},
    {NULL, NULL, OP_NONE, AS_GIVEN},
};
