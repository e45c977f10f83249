#include "formats/graph/boxes.h"

#include <math.h>

#include "formats/graph/positions.h"

/* Lists [batch, classes, count] to one list for each batch, in the order of `best`. */
static graph_value *merge_lists(model_graph *graph, graph_value *lists, graph_value *best)
{
    graph_value *none = graph_number(graph, INGOT_I64, -1);
    graph_value *all = graph_flatten(graph, lists, 1);
    graph_value *scores = GRAPH_ADD(graph, OP_GATHER_ELEMENTS, &(axis_attributes){1}, best, all);

    scores = GRAPH_ADD(graph, OP_WHERE, NULL, graph_binary(graph, OP_EQUAL, all, none),
                       graph_number(graph, INGOT_F32, -INFINITY), scores);

    graph_value *order = GRAPH_ADD(graph, OP_TOP_K, &(top_k_attributes){.axis = 1}, scores,
                                   graph_sizes(graph, lists, 2, 3));
    return GRAPH_ADD(graph, OP_GATHER_ELEMENTS, &(axis_attributes){1}, all, order);
}

graph_value *graph_choose_boxes(model_graph *graph, const box_choice *choice)
{
    graph_value *second = GRAPH_INTEGERS(graph, 1);
    graph_value *never = graph_number(graph, INGOT_F32, -INFINITY);
    graph_value *best =
        graph_reduce(graph, OP_REDUCE_MAX, choice->scores, GRAPH_INTEGERS(graph, 2), false);
    graph_value *rows = graph_binary(graph, OP_UNSQUEEZE, best, second);
    graph_value *competes = graph_binary(graph, OP_LESS_EQUAL, choice->least_score, rows);

    if (choice->is_per_class) {
        graph_value *own =
            GRAPH_ADD(graph, OP_ARG_MAX, &(arg_attributes){.axis = 2}, choice->scores);
        graph_value *classes =
            graph_append_axes(graph, graph_positions_along(graph, choice->scores, 2), 1);
        competes = graph_binary(
            graph, OP_AND, competes,
            graph_binary(graph, OP_EQUAL, graph_binary(graph, OP_UNSQUEEZE, own, second), classes));
    }

    graph_value *lists =
        GRAPH_ADD(graph, OP_SELECT_BOXES, &(select_boxes_attributes){true}, choice->boxes,
                  GRAPH_ADD(graph, OP_WHERE, NULL, competes, rows, never), choice->most,
                  choice->overlap_limit, never);
    return choice->is_per_class ? merge_lists(graph, lists, best)
                                : graph_binary(graph, OP_SQUEEZE, lists, second);
}
