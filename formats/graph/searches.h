/* Finding elements by their values. */
#ifndef INGOT_SEARCHES_H
#define INGOT_SEARCHES_H

#include "formats/graph/expressions.h"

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
