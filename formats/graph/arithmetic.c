#include "formats/graph/arithmetic.h"

graph_value *graph_sign(model_graph *graph, graph_value *x)
{
    graph_value *zero = graph_number(graph, x->type, 0);
    graph_value *rest = GRAPH_ADD(graph, OP_WHERE, NULL, graph_binary(graph, OP_LESS, x, zero),
                                  graph_number(graph, x->type, -1), x);

    return GRAPH_ADD(graph, OP_WHERE, NULL, graph_binary(graph, OP_LESS, zero, x),
                     graph_number(graph, x->type, 1), rest);
}

graph_value *graph_reciprocal(model_graph *graph, graph_value *x)
{
    return graph_binary(graph, OP_DIVIDE, graph_number(graph, x->type, 1), x);
}

graph_value *graph_inverse_root(model_graph *graph, graph_value *x)
{
    return graph_reciprocal(graph, graph_unary(graph, OP_SQRT, x));
}

graph_value *graph_exp2(model_graph *graph, graph_value *x)
{
    return graph_binary(graph, OP_POWER, graph_number(graph, x->type, 2), x);
}

graph_value *graph_equal(model_graph *graph, graph_value *a, graph_value *b)
{
    if (a->type == INGOT_BOOL)
        return graph_not(graph, graph_binary(graph, OP_XOR, a, b));
    return graph_binary(graph, OP_EQUAL, a, b);
}

graph_value *graph_floor_divide(model_graph *graph, graph_value *a, graph_value *b)
{
    if (type_is_float(a->type))
        return graph_unary(graph, OP_FLOOR, graph_binary(graph, OP_DIVIDE, a, b));

    graph_value *multiple =
        graph_binary(graph, OP_SUBTRACT, a, graph_binary(graph, OP_MODULO, a, b));
    return graph_binary(graph, OP_DIVIDE, multiple, b);
}

graph_value *graph_scale_shift(model_graph *graph, graph_value *x, graph_value *scale,
                               graph_value *shift)
{
    x = scale ? graph_binary(graph, OP_MULTIPLY, x, scale) : x;
    return shift ? graph_binary(graph, OP_ADD, x, shift) : x;
}
