/* Reductions, and what is built on them, such as losses. */
#include <math.h>

#include "formats/graph/composites/elementwise.h"
#include "formats/graph/composites/reductions.h"
#include "formats/graph/expressions.h"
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

static graph_value *lower_reduce_l1(onnx_node *node)
{
    return reduce(node, node->result_type == INGOT_U64 ? OP_REDUCE_SUM : REDUCE_L1,
                  onnx_input(node, 0));
}

/* Integers go by way of doubles, where their squares and sums cannot wrap. */
static graph_value *lower_real_reduce(onnx_node *node)
{
    graph_value *x = onnx_input(node, 0);
    ingot_type type = type_is_float(x->type) ? onnx_real_type(x->type) : INGOT_F64;

    return graph_narrow(node->graph, reduce(node, node->code, onnx_as_real(node, x, type)),
                        x->type);
}

/* The sum of 64-bit integers may wrap where their mean does not. So each is divided first, and what
 * that leaves over is summed by itself. */
static graph_value *mean_of_long_integers(onnx_node *node, graph_value *x)
{
    model_graph *graph = node->graph;
    bool is_signed = node->result_type == INGOT_I64;
    graph_value *ones = graph_fill(graph, INGOT_I64, 1, graph_unary(graph, OP_SHAPE, x));
    graph_value *count =
        graph_reduce(graph, OP_REDUCE_MAX, reduce(node, OP_REDUCE_SUM, ones), NULL, false);
    graph_value *parts = graph_binary(graph, is_signed ? OP_DIVIDE : OP_DIVIDE_U64, x, count);
    graph_value *rests = graph_binary(graph, is_signed ? OP_REMAINDER : OP_MODULO_U64, x, count);
    graph_value *rest = reduce(node, OP_REDUCE_SUM, rests);
    graph_value *mean = reduce(node, OP_REDUCE_SUM, parts);

    mean = graph_binary(graph, OP_ADD, mean, graph_floor_divide(graph, rest, count));
    if (!is_signed)
        return mean;

    /* That was rounded down, and division rounds toward zero. */
    graph_value *is_inexact =
        graph_cast(graph, graph_binary(graph, OP_MODULO, rest, count), INGOT_BOOL);
    graph_value *is_low =
        graph_binary(graph, OP_AND, is_inexact, graph_with_number(graph, OP_LESS, mean, 0));
    return graph_binary(graph, OP_ADD, mean, graph_cast(graph, is_low, INGOT_I64));
}

static graph_value *lower_reduce_mean(onnx_node *node)
{
    if (node->result_type == INGOT_I64 || node->result_type == INGOT_U64)
        return mean_of_long_integers(node, onnx_input(node, 0));
    return lower_reduce(node);
}

static graph_value *lower_arg_extreme(onnx_node *node)
{
    arg_attributes attributes = {onnx_int32(node, "axis", 0), onnx_int(node, "keepdims", 1) != 0,
                                 onnx_int(node, "select_last_index", 0) != 0};

    node->result_type = INGOT_NO_TYPE;
    return GRAPH_ADD(node->graph, node->code, &attributes, onnx_input(node, 0));
}

/* The runtime reduces narrow integers as they are. */
static graph_value *lower_in_own_type(onnx_node *node)
{
    ingot_type type = onnx_input(node, 0)->type;
    onnx_lowering lowering = {NULL, lower_reduce, node->code, WIDENED};

    if (node->code == OP_ARG_MIN || node->code == OP_ARG_MAX)
        lowering = (onnx_lowering){NULL, lower_arg_extreme, node->code, COMPARED};
    else if (node->code == OP_REDUCE_MIN || node->code == OP_REDUCE_MAX)
        lowering.casts = ORDERED;
    else if (node->code == OP_REDUCE_MEAN)
        lowering.lower = lower_reduce_mean;
    if (type_is_reduced_narrow(type))
        lowering.casts = AS_GIVEN;
    onnx_lower(node, &lowering);
    return node->outputs[0];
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

static graph_value *zero_where(model_graph *graph, graph_value *condition, graph_value *x)
{
    if (!condition)
        return x;
    return GRAPH_ADD(graph, OP_WHERE, NULL, condition, graph_number(graph, x->type, 0), x);
}

static graph_value *class_loss(onnx_node *node, graph_value *log_probabilities)
{
    enum { LOSS_MEAN, LOSS_SUM, LOSS_EACH };
    static const char *const reductions[] = {"mean", "sum", "none", NULL};
    model_graph *graph = node->graph;
    uint32_t reduction = onnx_choice(node, "reduction", reductions);
    graph_value *labels = onnx_input(node, 1);
    graph_value *weights = onnx_optional(node, 2);
    graph_value *axis = GRAPH_INTEGERS(graph, 1);
    graph_value *is_ignored = NULL;

    if (onnx_has(node, "ignore_index"))
        is_ignored = graph_binary(graph, OP_EQUAL, labels,
                                  GRAPH_INTEGERS(graph, onnx_int(node, "ignore_index", 0)));
    labels = zero_where(graph, is_ignored, labels);

    graph_value *loss =
        GRAPH_ADD(graph, OP_GATHER_ELEMENTS, &(axis_attributes){1}, log_probabilities,
                  graph_binary(graph, OP_UNSQUEEZE, labels, axis));
    loss = graph_unary(graph, OP_NEGATE, graph_binary(graph, OP_SQUEEZE, loss, axis));
    if (weights) {
        weights = graph_binary(graph, OP_GATHER, weights, labels);
        loss = graph_binary(graph, OP_MULTIPLY, loss, weights);
    } else {
        graph_value *one = graph_number(graph, loss->type, 1);
        weights = graph_binary(graph, OP_EXPAND, one, graph_unary(graph, OP_SHAPE, labels));
    }
    loss = zero_where(graph, is_ignored, loss);
    if (reduction == LOSS_EACH)
        return loss;
    loss = graph_reduce(graph, OP_REDUCE_SUM, loss, NULL, false);
    if (reduction == LOSS_SUM)
        return loss;
    weights =
        graph_reduce(graph, OP_REDUCE_SUM, zero_where(graph, is_ignored, weights), NULL, false);
    return graph_binary(graph, OP_DIVIDE, loss, weights);
}

static graph_value *lower_likelihood_loss(onnx_node *node)
{
    return class_loss(node, onnx_input(node, 0));
}

static graph_value *lower_cross_entropy_loss(onnx_node *node)
{
    graph_value *x = graph_log_softmax(node->graph, onnx_input(node, 0), 1);

    onnx_offer(node, 1, x);
    return class_loss(node, x);
}

const onnx_lowering onnx_reduction_lowerings[] = {
    {"ArgMax", lower_in_own_type, OP_ARG_MAX, AS_GIVEN},
    {"ArgMin", lower_in_own_type, OP_ARG_MIN, AS_GIVEN},
    {"GlobalAveragePool", lower_global_pool, OP_REDUCE_MEAN, WIDENED},
    {"GlobalMaxPool", lower_global_pool, OP_REDUCE_MAX, WIDENED},
    {"Hardmax", lower_softmax, OP_ARG_MAX, ROUNDED},
    {"LogSoftmax", lower_softmax, OP_NONE, WIDENED},
    {"NegativeLogLikelihoodLoss", lower_likelihood_loss, OP_NONE, WIDENED},
    {"ReduceL1", lower_reduce_l1, OP_NONE, WIDENED},
    {"ReduceL2", lower_real_reduce, REDUCE_L2, AS_GIVEN},
    {"ReduceLogSum", lower_real_reduce, REDUCE_LOG_SUM, AS_GIVEN},
    {"ReduceLogSumExp", lower_real_reduce, REDUCE_LOG_SUM_EXP, AS_GIVEN},
    {"ReduceMax", lower_in_own_type, OP_REDUCE_MAX, AS_GIVEN},
    {"ReduceMean", lower_in_own_type, OP_REDUCE_MEAN, AS_GIVEN},
    {"ReduceMin", lower_in_own_type, OP_REDUCE_MIN, AS_GIVEN},
    {"ReduceProd", lower_in_own_type, OP_REDUCE_PRODUCT, AS_GIVEN},
    {"ReduceSum", lower_in_own_type, OP_REDUCE_SUM, AS_GIVEN},
    {"ReduceSumSquare", lower_reduce, REDUCE_SUM_SQUARE, WIDENED},
    {"Softmax", lower_softmax, OP_SOFTMAX, AS_FLOATS},
    {"SoftmaxCrossEntropyLoss", lower_cross_entropy_loss, OP_NONE, WIDENED},
    {NULL, NULL, OP_NONE, AS_GIVEN},
};
