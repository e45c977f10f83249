#include "formats/graph/composites/reductions.h"

#include <float.h>

static graph_value *sum_over(model_graph *graph, graph_value *x, reduced_axes over)
{
    return GRAPH_ADD(graph, OP_REDUCE_SUM, &over.attributes, x, over.axes);
}

static graph_value *sum_of_squares(model_graph *graph, graph_value *x, reduced_axes over)
{
    return sum_over(graph, graph_binary(graph, OP_MULTIPLY, x, x), over);
}

/* The greatest term is taken out first, so that nothing overflows. */
static graph_value *log_sum_exp(model_graph *graph, graph_value *given, reduced_axes over)
{
    graph_value *x = given->type == INGOT_F32 ? given : graph_cast(graph, given, INGOT_F64);
    double largest = x->type == INGOT_F32 ? FLT_MAX : DBL_MAX;
    reduce_attributes keeping = {true, over.attributes.empty_means_none};
    graph_value *peak = GRAPH_ADD(graph, OP_REDUCE_MAX, &keeping, x, over.axes);

    peak = graph_clip(graph, peak, -largest, largest);
    x = graph_unary(graph, OP_EXP, graph_binary(graph, OP_SUBTRACT, x, peak));
    x = graph_unary(graph, OP_LOG, sum_over(graph, x, over));
    peak = graph_reshape(graph, peak, graph_unary(graph, OP_SHAPE, x));
    return graph_cast(graph, graph_binary(graph, OP_ADD, x, peak), given->type);
}

graph_value *graph_reduction(model_graph *graph, op_code code, graph_value *x, reduced_axes over)
{
    switch (code) {
    case REDUCE_L1:
        return sum_over(graph, graph_unary(graph, OP_ABS, x), over);
    case REDUCE_L2:
        return graph_real_function(graph, OP_SQRT, sum_of_squares(graph, x, over));
    case REDUCE_SUM_SQUARE:
        return sum_of_squares(graph, x, over);
    case REDUCE_LOG_SUM:
        return graph_real_function(graph, OP_LOG, sum_over(graph, x, over));
    case REDUCE_LOG_SUM_EXP:
        return log_sum_exp(graph, x, over);
    default:
        return GRAPH_ADD(graph, code, &over.attributes, x, over.axes);
    }
}

bool type_is_reduced_narrow(ingot_type type)
{
    return type == INGOT_I8 || type == INGOT_U8 || type == INGOT_I16 || type == INGOT_U16 ||
           type == INGOT_I32 || type == INGOT_U32;
}

graph_value *graph_reduce_last(model_graph *graph, op_code code, graph_value *x, int count)
{
    return graph_reduction(graph, code, x,
                           (reduced_axes){graph_axes(graph, -count, 0), {.keep_axes = true}});
}

/* ---- Finding elements by their values -------------------------------------------------------- */

graph_value *graph_sort_keys(model_graph *graph, graph_value *x)
{
    if (type_is_reduced_narrow(x->type))
        return x;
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
