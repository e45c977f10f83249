#include "formats/graph/masks.h"

#include "formats/graph/positions.h"

graph_value *graph_diagonal_columns(model_graph *graph, graph_value *x, graph_value *k)
{
    const double far = 0x1p60; /* past any matrix, and short of an overflow */
    graph_value *rows = graph_positions_along(graph, x, -2);

    k = graph_clip(graph, graph_as_scalar(graph, k), -far, far);
    return graph_binary(graph, OP_ADD, graph_append_axes(graph, rows, 1), k);
}

graph_value *graph_triangle(model_graph *graph, graph_value *x, graph_value *k, bool is_upper)
{
    graph_value *diagonal = graph_diagonal_columns(graph, x, k);
    graph_value *columns = graph_positions_along(graph, x, -1);
    graph_value *is_kept = is_upper ? graph_binary(graph, OP_LESS_EQUAL, diagonal, columns)
                                    : graph_binary(graph, OP_LESS_EQUAL, columns, diagonal);

    return GRAPH_ADD(graph, OP_WHERE, NULL, is_kept, x, graph_number(graph, x->type, 0));
}

graph_value *graph_band(model_graph *graph, graph_value *x, int32_t below, int32_t above)
{
    if (below >= 0)
        x = graph_triangle(graph, x, GRAPH_INTEGERS(graph, -below), true);
    return above >= 0 ? graph_triangle(graph, x, GRAPH_INTEGERS(graph, above), false) : x;
}

graph_value *graph_one_hot(model_graph *graph, graph_value *indices, const one_hot_coding *coding)
{
    int64_t axis = coding->axis;
    int64_t later_axes = axis < 0 ? -1 - axis : indices->shape.rank - axis;
    graph_value *classes =
        graph_append_axes(graph, graph_positions(graph, coding->depth), later_axes);

    indices = graph_binary(graph, OP_UNSQUEEZE, indices, GRAPH_INTEGERS(graph, axis));
    return GRAPH_ADD(graph, OP_WHERE, NULL, graph_binary(graph, OP_EQUAL, indices, classes),
                     coding->on, coding->off);
}
