#include "formats/graph/products.h"

graph_value *graph_matmul(model_graph *graph, graph_value *a, bool transpose_a, graph_value *b,
                          bool transpose_b)
{
    int rank = a->shape.rank;

    if (transpose_a && rank > 1)
        a = graph_move_axis(graph, a, rank, rank - 2, rank - 1);
    return GRAPH_ADD(graph, OP_MATMUL, &(matmul_attributes){transpose_b && b->shape.rank > 1}, a,
                     b);
}

graph_value *graph_linear(model_graph *graph, graph_value *x, graph_value *weights,
                          graph_value *bias)
{
    graph_value *y = graph_matmul(graph, x, false, weights, true);

    return bias ? graph_binary(graph, OP_ADD, y, bias) : y;
}
