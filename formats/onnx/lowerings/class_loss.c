/* Losses of scores [N,C,...] against the numbers of the right classes. */
#include "formats/onnx/node.h"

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

const onnx_lowering onnx_class_loss_lowerings[] = {
    {"NegativeLogLikelihoodLoss", lower_likelihood_loss, OP_NONE, WIDENED},
    {"SoftmaxCrossEntropyLoss", lower_cross_entropy_loss, OP_NONE, WIDENED},
    {NULL, NULL, OP_NONE, AS_GIVEN},
};
