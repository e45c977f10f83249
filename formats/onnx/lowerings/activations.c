/* The rarer activations, which are built from other operators. */
#include <math.h>

#include "formats/graph/composites/elementwise.h"
#include "formats/onnx/node.h"

static graph_value *lower_elu(onnx_node *node)
{
    return graph_elu(node->graph, onnx_input(node, 0), onnx_float(node, "alpha", 1), 1);
}

static graph_value *lower_celu(onnx_node *node)
{
    float alpha = onnx_float(node, "alpha", 1);

    return graph_elu(node->graph, onnx_input(node, 0), alpha, alpha);
}

static graph_value *lower_selu(onnx_node *node)
{
    float alpha = onnx_float(node, "alpha", 1.6732632f);
    graph_value *y = graph_elu(node->graph, onnx_input(node, 0), alpha, 1);

    return graph_with_number(node->graph, OP_MULTIPLY, y, onnx_float(node, "gamma", 1.050701f));
}

static graph_value *lower_softsign(onnx_node *node)
{
    return graph_softsign(node->graph, onnx_input(node, 0));
}

static graph_value *lower_mish(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = onnx_input(node, 0);

    return graph_binary(graph, OP_MULTIPLY, x,
                        graph_unary(graph, OP_TANH, graph_unary(graph, OP_SOFTPLUS, x)));
}

static graph_value *lower_swish(onnx_node *node)
{
    return graph_swish(node->graph, onnx_input(node, 0), onnx_float(node, "alpha", 1));
}

static graph_value *lower_thresholded_relu(onnx_node *node)
{
    graph_value *x = onnx_input(node, 0);

    return graph_zero_unless_above(node->graph, x, onnx_float(node, "alpha", 1), x);
}

/* x + amount, in the type of x. A double cannot hold every integer of 64 bits, so those take the
 * whole part of the amount as an integer, and `real`, their double, only tells which way to round.
 */
static graph_value *shifted(model_graph *graph, graph_value *x, graph_value *real, double amount)
{
    graph_value *sum = graph_with_number(graph, OP_ADD, real, amount);

    if (x->type != INGOT_I64 && x->type != INGOT_U64)
        return sum;

    graph_value *step = GRAPH_ADD(graph, OP_WHERE, NULL, graph_with_number(graph, OP_LESS, sum, 0),
                                  graph_number(graph, INGOT_I64, ceil(amount)),
                                  graph_number(graph, INGOT_I64, floor(amount)));
    return graph_binary(graph, OP_ADD, graph_widen(graph, x), step);
}

static graph_value *lower_shrink(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = onnx_input(node, 0);
    graph_value *real =
        graph_cast(graph, x, type_is_float(x->type) ? onnx_real_type(x->type) : INGOT_F64);
    float bias = onnx_float(node, "bias", 0);
    float threshold = onnx_float(node, "lambd", 0.5f);
    graph_value *high = shifted(graph, x, real, -bias);
    graph_value *low = shifted(graph, x, real, bias);
    graph_value *is_low = graph_with_number(graph, OP_LESS, real, -threshold);

    high = graph_zero_unless_above(graph, real, threshold, high);
    return graph_narrow(graph, GRAPH_ADD(graph, OP_WHERE, NULL, is_low, low, high), x->type);
}

const onnx_lowering onnx_activation_lowerings[] = {
    {"Celu", lower_celu, OP_NONE, WIDENED},
    {"Elu", lower_elu, OP_NONE, WIDENED},
    {"Mish", lower_mish, OP_NONE, WIDENED},
    {"Selu", lower_selu, OP_NONE, WIDENED},
    {"Shrink", lower_shrink, OP_NONE, AS_GIVEN},
    {"Softplus", onnx_lower_as_it_is, OP_SOFTPLUS, WIDENED},
    {"Softsign", lower_softsign, OP_NONE, WIDENED},
    {"Swish", lower_swish, OP_NONE, WIDENED},
    {"ThresholdedRelu", lower_thresholded_relu, OP_NONE, ROUNDED},
    {NULL, NULL, OP_NONE, AS_GIVEN},
};
