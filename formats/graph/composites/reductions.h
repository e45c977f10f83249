/* Reducing a tensor, and searching it. */
#ifndef INGOT_COMPOSITES_REDUCTIONS_H
#define INGOT_COMPOSITES_REDUCTIONS_H

#include "formats/graph/expressions.h"

/* ---- The runtime's reductions, and those that are built on its sum --------------------------- */

/* Each goes by the operator that sets it apart, so that it fits a table of lowerings. */
#define REDUCE_L1 OP_ABS
#define REDUCE_L2 OP_SQRT
#define REDUCE_SUM_SQUARE OP_MULTIPLY
#define REDUCE_LOG_SUM OP_LOG
#define REDUCE_LOG_SUM_EXP OP_EXP

typedef struct {
    graph_value *axes; /* NULL: none are listed */
    reduce_attributes attributes;
} reduced_axes;

/* `code` is one of those above, or an operator of the reduction family. */
graph_value *graph_reduction(model_graph *graph, op_code code, graph_value *x, reduced_axes over);

/* Whether it is an integer type under 64 bits that reductions and searches take as it is. */
bool type_is_reduced_narrow(ingot_type type);

/* Over the last `count` axes, which are kept. */
graph_value *graph_reduce_last(model_graph *graph, op_code code, graph_value *x, int count);

/* ---- Finding elements by their values -------------------------------------------------------- */

/* Numbers in the same order as x, of a type that operators compare. */
graph_value *graph_sort_keys(model_graph *graph, graph_value *x);

/* The positions of the k best along an axis, the best first; of all, if k is NULL. */
graph_value *graph_best_places(model_graph *graph, graph_value *x, graph_value *k,
                               top_k_attributes order);

/* Those elements themselves. It stores their positions too, as output 1 if `count` has room. */
graph_value *graph_top_k(model_graph *graph, graph_value *x, graph_value *k, top_k_attributes order,
                         graph_value **outputs, size_t count);

/* i64[count, rank]: the coordinates of the elements that are not 0. */
graph_value *graph_nonzero_places(model_graph *graph, graph_value *x);

#endif
