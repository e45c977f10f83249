/* Joining tensors along an axis, and splitting them. */
#ifndef INGOT_PARTS_H
#define INGOT_PARTS_H

#include "formats/graph/expressions.h"

/* A scalar counts as a vector of length 1. */
graph_value *graph_join(model_graph *graph, value_list parts, int32_t axis);

/* Along a new axis. */
graph_value *graph_stack(model_graph *graph, value_list parts, int32_t axis);

/* Takes one slice of each part in turn. */
graph_value *graph_interleave(model_graph *graph, value_list parts, int32_t axis);

/* Stores `count` parts, and returns the first. Without `sizes` they are equal, but that the last
 * may be shorter. */
graph_value *graph_split(model_graph *graph, graph_value *x, int32_t axis, graph_value *sizes,
                         graph_value **parts, size_t count);

#endif
