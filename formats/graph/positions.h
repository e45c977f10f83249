/* Building tensors of positions. */
#ifndef INGOT_POSITIONS_H
#define INGOT_POSITIONS_H

#include "formats/graph/expressions.h"

/* 0, 1, ..., count - 1, in the type of `count`, which has one element. */
graph_value *graph_positions(model_graph *graph, graph_value *count);

/* The same for each index of an axis. */
graph_value *graph_positions_along(model_graph *graph, graph_value *x, int64_t axis);

/* Appends `count` axes of size 1, so that x broadcasts along earlier axes. */
graph_value *graph_append_axes(model_graph *graph, graph_value *x, int64_t count);

#endif
