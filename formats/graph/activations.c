#include "formats/graph/activations.h"

#include <math.h>

graph_value *graph_affine(model_graph *graph, graph_value *x, double scale, double shift)
{
    return graph_with_number(graph, OP_ADD, graph_with_number(graph, OP_MULTIPLY, x, scale), shift);
}

graph_value *graph_hard_sigmoid(model_graph *graph, graph_value *x, double scale, double shift)
{
    return graph_clip(graph, graph_affine(graph, x, scale, shift), 0, 1);
}

graph_value *graph_softsign(model_graph *graph, graph_value *x)
{
    return graph_binary(graph, OP_DIVIDE, x,
                        graph_with_number(graph, OP_ADD, graph_unary(graph, OP_ABS, x), 1));
}

graph_value *graph_swish(model_graph *graph, graph_value *x, double alpha)
{
    if (alpha == 1)
        return graph_unary(graph, OP_SILU, x);

    graph_value *scaled = graph_with_number(graph, OP_MULTIPLY, x, alpha);
    return graph_binary(graph, OP_MULTIPLY, x, graph_unary(graph, OP_SIGMOID, scaled));
}

graph_value *graph_prelu(model_graph *graph, graph_value *x, graph_value *slope)
{
    graph_value *scaled = graph_binary(graph, OP_MULTIPLY, x, slope);
    double number = 0;

    if (graph_is_number(slope, &number) && number > 0 && number <= 1)
        return graph_binary(graph, OP_MAXIMUM, x, scaled);
    return GRAPH_ADD(graph, OP_WHERE, NULL, graph_with_number(graph, OP_LESS, x, 0), scaled, x);
}

graph_value *graph_leaky_relu(model_graph *graph, graph_value *x, double slope)
{
    return graph_prelu(graph, x, graph_number(graph, x->type, slope));
}

graph_value *graph_elu(model_graph *graph, graph_value *x, double alpha, double width)
{
    graph_value *low =
        graph_with_number(graph, OP_DIVIDE, graph_clip(graph, x, -INFINITY, 0), width);

    low = graph_with_number(graph, OP_SUBTRACT, graph_unary(graph, OP_EXP, low), 1);
    low = graph_with_number(graph, OP_MULTIPLY, low, alpha);
    return graph_binary(graph, OP_ADD, low, graph_clip(graph, x, 0, INFINITY));
}

graph_value *graph_zero_unless_above(model_graph *graph, graph_value *x, double threshold,
                                     graph_value *y)
{
    graph_value *is_above =
        graph_binary(graph, OP_LESS, graph_number(graph, x->type, threshold), x);

    return GRAPH_ADD(graph, OP_WHERE, NULL, is_above, y, graph_number(graph, x->type, 0));
}
