/* Repeating a tensor's elements: as tiles, or as windows that overlap. */
#ifndef INGOT_REPEATS_H
#define INGOT_REPEATS_H

#include "formats/graph/expressions.h"

/* `repeats` is an i64 vector for the last axes; for all, if its length is not known. */
graph_value *graph_tile(model_graph *graph, graph_value *x, graph_value *repeats);

/* An axis becomes two: the windows, and the elements of each. */
graph_value *graph_sliding_windows(model_graph *graph, graph_value *x, int32_t axis, int32_t size,
                                   int32_t stride);

#endif
