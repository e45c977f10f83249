#include "formats/graph/boxes.h"

#include <math.h>

#include "formats/graph/indexing.h"
#include "formats/graph/margins.h"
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

static graph_value *keep_at_least_one(model_graph *graph, graph_value *lists, graph_value *scores)
{
    graph_value *first = graph_slice(graph, lists, 1, 0, 1);
    graph_value *best = graph_reduce(graph, OP_REDUCE_MAX, scores, GRAPH_INTEGERS(graph, 2), false);
    graph_value *winner = GRAPH_ADD(graph, OP_TOP_K, &(top_k_attributes){.axis = 1}, best,
                                    graph_size(graph, first, 1));

    first = GRAPH_ADD(graph, OP_WHERE, NULL, graph_with_number(graph, OP_LESS, first, 0), winner,
                      first);
    return GRAPH_CONCAT(graph, 1, first, graph_slice(graph, lists, 1, 1, INT64_MAX));
}

/* An index of -1 finds a row of zeros. */
static graph_value *listed_rows(model_graph *graph, graph_value *x, graph_value *lists)
{
    x = graph_add_margins(graph, x, GRAPH_INTEGERS(graph, 0, 1, 0, 0), PAD_CONSTANT, NULL);
    return graph_gather_in_batches(graph, x, lists, 1, 1);
}

void graph_keep_boxes(model_graph *graph, const box_choice *choice,
                      graph_value *results[KEPT_RESULT_COUNT])
{
    graph_value *none = graph_number(graph, INGOT_I64, -1);
    graph_value *lists =
        keep_at_least_one(graph, graph_choose_boxes(graph, choice), choice->scores);
    graph_value *is_box = graph_cast(graph, graph_binary(graph, OP_LESS, none, lists), INGOT_I64);
    graph_value *lacking =
        graph_binary(graph, OP_SUBTRACT, choice->most, graph_sizes(graph, lists, 1, 2));
    graph_value *margin = GRAPH_CONCAT(graph, 0, GRAPH_INTEGERS(graph, 0), lacking);

    lists = graph_add_margins(graph, lists, margin, PAD_CONSTANT, none);
    results[KEPT_BOXES] = listed_rows(graph, choice->boxes, lists);
    results[KEPT_SCORES] = listed_rows(graph, choice->scores, lists);
    results[KEPT_INDICES] = lists;
    results[KEPT_COUNTS] =
        graph_reduce(graph, OP_REDUCE_SUM, is_box, GRAPH_INTEGERS(graph, 1), false);
}
