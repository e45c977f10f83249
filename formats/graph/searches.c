#include "formats/graph/searches.h"

graph_value *graph_sort_keys(model_graph *graph, graph_value *x)
{
    if (type_is_float(x->type))
        return graph_cast(graph, x, x->type == INGOT_F64 ? INGOT_F64 : INGOT_F32);

    graph_value *keys = graph_cast(graph, x, INGOT_I64);
    return x->type == INGOT_U64 ? graph_with_number(graph, OP_ADD, keys, (double)INT64_MIN) : keys;
}

graph_value *graph_best_places(model_graph *graph, graph_value *x, graph_value *k,
                               top_k_attributes order)
{
    graph_value *keys = graph_sort_keys(graph, x);

    return GRAPH_ADD(graph, OP_TOP_K, &order, keys, k ? k : graph_size(graph, x, order.axis));
}

graph_value *graph_top_k(model_graph *graph, graph_value *x, graph_value *k, top_k_attributes order,
                         graph_value **outputs, size_t count)
{
    graph_value *places = graph_best_places(graph, x, k, order);

    if (count > 1)
        outputs[1] = places;
    return GRAPH_ADD(graph, OP_GATHER_ELEMENTS, &(axis_attributes){order.axis}, x, places);
}

graph_value *graph_nonzero_places(model_graph *graph, graph_value *x)
{
    graph_value *rows = graph_unary(graph, OP_NONZERO, graph_cast(graph, x, INGOT_BOOL));

    return graph_move_axis(graph, rows, 2, 1, 0);
}
