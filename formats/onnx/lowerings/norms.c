/* Normalization by instance, by group, by length and by moments. */
#include <math.h>

#include "formats/graph/composites/elementwise.h"
#include "formats/graph/composites/layers.h"
#include "formats/onnx/node.h"

static graph_norm read_norm(onnx_node *node, ingot_type type)
{
    return (graph_norm){.scale = onnx_as_real(node, onnx_input(node, 1), type),
                        .bias = onnx_as_real(node, onnx_input(node, 2), type),
                        .epsilon = onnx_float(node, "epsilon", 1e-5f)};
}

static graph_value *lower_instance_norm(onnx_node *node)
{
    graph_value *x = onnx_input(node, 0);
    graph_norm norm = read_norm(node, x->type);

    return graph_instance_norm(node->graph, x, &norm, onnx_rank(node, x) - 2);
}

/* Before opset 21, the scale and the bias are for groups, not for channels. */
static graph_value *lower_group_norm(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = onnx_in_precision(node, onnx_input(node, 0), "stash_type");
    int32_t groups = onnx_int32(node, "num_groups", 0);

    if (groups < 1)
        return ONNX_INVALID(node, "num_groups must be positive");

    graph_value *batch = graph_sizes(graph, x, 0, 1);
    graph_value *members = graph_with_number(graph, OP_DIVIDE, graph_sizes(graph, x, 1, 2), groups);
    graph_value *area = graph_size_product(graph, x, 2, INT64_MAX);
    graph_value *grouped =
        GRAPH_CONCAT(graph, 0, batch, GRAPH_INTEGERS(graph, groups), members, area);
    graph_norm norm = read_norm(node, x->type);
    graph_norm plain = {.epsilon = norm.epsilon};
    graph_value *y = graph_reshape(graph, x, grouped);

    y = graph_instance_norm(graph, y, node->opset < 21 ? &norm : &plain, 2);
    y = graph_reshape(graph, y, graph_unary(graph, OP_SHAPE, x));
    if (node->opset >= 21)
        y = graph_scale_shift(graph, y, graph_per_channel(graph, norm.scale, onnx_rank(node, x)),
                              graph_per_channel(graph, norm.bias, onnx_rank(node, x)));
    return graph_narrow(graph, y, onnx_input(node, 0)->type);
}

static graph_value *lower_lp_norm(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = onnx_input(node, 0);
    int64_t order = onnx_int(node, "p", 2);

    if (order != 1 && order != 2)
        return ONNX_INVALID(node, "p must be 1 or 2");

    graph_value *terms =
        order == 1 ? graph_unary(graph, OP_ABS, x) : graph_binary(graph, OP_MULTIPLY, x, x);
    graph_value *axes = GRAPH_INTEGERS(graph, onnx_int32(node, "axis", -1));
    graph_value *sum = graph_reduce(graph, OP_REDUCE_SUM, terms, axes, true);
    graph_value *norm = order == 1 ? sum : graph_unary(graph, OP_SQRT, sum);
    graph_value *is_zero = graph_with_number(graph, OP_EQUAL, norm, 0);
    /* What has no length becomes 0. */
    norm = GRAPH_ADD(graph, OP_WHERE, NULL, is_zero, graph_number(graph, x->type, INFINITY), norm);
    return graph_binary(graph, OP_DIVIDE, x, norm);
}

static graph_value *lower_mean_variance_norm(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = onnx_input(node, 0);
    graph_value *listed = onnx_list(node, "axes", SIZE_MAX);
    graph_value *axes = listed ? listed : GRAPH_INTEGERS(graph, 0, 2, 3);
    reduce_attributes keeping = {.keep_axes = true};

    x = graph_binary(graph, OP_SUBTRACT, x, GRAPH_ADD(graph, OP_REDUCE_MEAN, &keeping, x, axes));

    graph_value *squares = graph_binary(graph, OP_MULTIPLY, x, x);
    graph_value *spread =
        graph_unary(graph, OP_SQRT, GRAPH_ADD(graph, OP_REDUCE_MEAN, &keeping, squares, axes));
    return graph_binary(graph, OP_DIVIDE, x, graph_with_number(graph, OP_ADD, spread, 1e-9));
}

const onnx_lowering onnx_norm_lowerings[] = {
    {"GroupNormalization", lower_group_norm, OP_NONE, AS_GIVEN},
    {"InstanceNormalization", lower_instance_norm, OP_NONE, AS_FLOATS},
    {"LpNormalization", lower_lp_norm, OP_NONE, WIDENED},
    {"MeanVarianceNormalization", lower_mean_variance_norm, OP_NONE, WIDENED},
    {NULL, NULL, OP_NONE, AS_GIVEN},
};
