/* Reductions, and what is built on them. */
#include <math.h>

#include "formats/graph/positions.h"
#include "formats/graph/reductions.h"
#include "formats/onnx/node.h"

static graph_value *reduce(onnx_node *node, op_code code, graph_value *x)
{
    reduce_attributes attributes = {onnx_int(node, "keepdims", 1) != 0,
                                    onnx_int(node, "noop_with_empty_axes", 0) != 0};

    return graph_reduction(node->graph, code, x,
                           (reduced_axes){onnx_list(node, "axes", 1), attributes});
}

static graph_value *lower_reduce(onnx_node *node)
{
    return reduce(node, node->code, onnx_input(node, 0));
}

/* The extreme of nothing is a limit of i64. That wraps to the limit of an unsigned type, but not
 * to that of a narrower signed one. */
static graph_value *within_limits(onnx_node *node, graph_value *y)
{
    ingot_type type = node->result_type;

    if (type != INGOT_I8 && type != INGOT_I16 && type != INGOT_I32)
        return y;

    double limit = ldexp(1, (int)ingot_type_bits(type) - 1);
    return graph_clip(node->graph, y, -limit, limit - 1);
}

/* Of Booleans, the greatest is whether their sum is nonzero, and the least is their product. */
static graph_value *lower_extreme(onnx_node *node)
{
    graph_value *x = onnx_input(node, 0);
    op_code code = node->code == OP_REDUCE_MAX ? OP_REDUCE_SUM : OP_REDUCE_PRODUCT;

    if (x->type != INGOT_BOOL)
        return within_limits(node, lower_reduce(node));
    x = reduce(node, code, graph_cast(node->graph, x, INGOT_I64));
    return graph_cast(node->graph, x, INGOT_BOOL);
}

static graph_value *lower_reduce_l1(onnx_node *node)
{
    return reduce(node, node->result_type == INGOT_U64 ? OP_REDUCE_SUM : REDUCE_L1,
                  onnx_input(node, 0));
}

static graph_value *lower_arg_extreme(onnx_node *node)
{
    arg_attributes attributes = {onnx_int32(node, "axis", 0), onnx_int(node, "keepdims", 1) != 0,
                                 onnx_int(node, "select_last_index", 0) != 0};

    node->result_type = INGOT_NO_TYPE;
    return GRAPH_ADD(node->graph, node->code, &attributes, onnx_input(node, 0));
}

static graph_value *lower_global_pool(onnx_node *node)
{
    graph_value *x = onnx_input(node, 0);

    return graph_reduce(node->graph, node->code, x, graph_axes(node->graph, 2, onnx_rank(node, x)),
                        true);
}

static graph_value *hardmax(onnx_node *node, graph_value *x, int32_t axis)
{
    model_graph *graph = node->graph;
    int rank = onnx_rank(node, x);
    graph_value *best = GRAPH_ADD(graph, OP_ARG_MAX, (&(arg_attributes){axis, true, false}), x);

    if (graph->status != INGOT_OK)
        return best;

    graph_value *places = graph_positions_along(graph, x, axis);
    places = graph_append_axes(graph, places, (axis < 0 ? -axis : rank - axis) - 1);
    return graph_cast(graph, graph_binary(graph, OP_EQUAL, places, best), x->type);
}

/* Before opset 13, these work on all the axes from `axis` on, as one. */
static graph_value *lower_softmax(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = onnx_input(node, 0);
    int32_t axis = onnx_int32(node, "axis", node->opset < 13 ? 1 : -1);
    bool is_last = axis == -1 || (x->shape.rank > 0 && axis == x->shape.rank - 1);
    bool flattens = node->opset < 13 && !is_last;
    graph_value *y = flattens ? graph_flatten(graph, x, axis) : x;

    axis = flattens ? 1 : axis;
    if (node->code == OP_SOFTMAX)
        y = GRAPH_ADD(graph, OP_SOFTMAX, &(axis_attributes){axis}, y);
    else
        y = node->code == OP_ARG_MAX ? hardmax(node, y, axis) : graph_log_softmax(graph, y, axis);
    return flattens ? graph_reshape(graph, y, graph_unary(graph, OP_SHAPE, x)) : y;
}

const onnx_lowering onnx_reduction_lowerings[] = {
    {"ArgMax", lower_arg_extreme, OP_ARG_MAX, ORDERED},
    {"ArgMin", lower_arg_extreme, OP_ARG_MIN, ORDERED},
    {"GlobalAveragePool", lower_global_pool, OP_REDUCE_MEAN, WIDENED},
    {"GlobalMaxPool", lower_global_pool, OP_REDUCE_MAX, WIDENED},
    {"Hardmax", lower_softmax, OP_ARG_MAX, WIDENED},
    {"LogSoftmax", lower_softmax, OP_NONE, WIDENED},
    {"ReduceL1", lower_reduce_l1, OP_NONE, WIDENED},
    {"ReduceL2", lower_reduce, REDUCE_L2, WIDENED},
    {"ReduceLogSum", lower_reduce, REDUCE_LOG_SUM, WIDENED},
    {"ReduceLogSumExp", lower_reduce, REDUCE_LOG_SUM_EXP, WIDENED},
    {"ReduceMax", lower_extreme, OP_REDUCE_MAX, ORDERED},
    {"ReduceMean", lower_reduce, OP_REDUCE_MEAN, WIDENED},
    {"ReduceMin", lower_extreme, OP_REDUCE_MIN, ORDERED},
    {"ReduceProd", lower_reduce, OP_REDUCE_PRODUCT, WIDENED},
    {"ReduceSum", lower_reduce, OP_REDUCE_SUM, WIDENED},
    {"ReduceSumSquare", lower_reduce, REDUCE_SUM_SQUARE, WIDENED},
    {"Softmax", lower_softmax, OP_SOFTMAX, AS_FLOATS},
    {NULL, NULL, OP_NONE, AS_GIVEN},
};
