#include "formats/graph/positions.h"

graph_value *graph_positions(model_graph *graph, graph_value *count)
{
    graph_value *zero = graph_number(graph, count->type, 0);

    return GRAPH_ADD(graph, OP_RANGE, NULL, zero, count, graph_number(graph, count->type, 1));
}

graph_value *graph_positions_along(model_graph *graph, graph_value *x, int64_t axis)
{
    return graph_positions(graph, graph_size(graph, x, axis));
}

graph_value *graph_append_axes(model_graph *graph, graph_value *x, int64_t count)
{
    if (count < 0 || count > INGOT_MAX_RANK)
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "the axis is out of range");
    return count ? graph_binary(graph, OP_UNSQUEEZE, x, graph_axes(graph, -(int)count, 0)) : x;
}
