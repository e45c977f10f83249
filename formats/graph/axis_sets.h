/* Naming axes, and dropping, reordering or reversing some. Bit i of a set stands for axis i. */
#ifndef INGOT_AXIS_SETS_H
#define INGOT_AXIS_SETS_H

#include "formats/graph/expressions.h"

/* Counts a negative axis from the last. One out of range is an error, and gives 0. */
int graph_find_axis(model_graph *graph, int64_t axis, int rank);
unsigned graph_axis_set(model_graph *graph, const int32_t *axes, size_t count, int rank);

/* A set as an i64 vector; and the sizes that a shape has there. */
graph_value *graph_axis_list(model_graph *graph, unsigned set);
tensor_shape sizes_of_axes(const tensor_shape *shape, unsigned set);

/* The axes that are known to have size 1; and those that may have. */
unsigned unit_axes(const tensor_shape *shape);
unsigned possible_unit_axes(const tensor_shape *shape);

graph_value *graph_drop_axes(model_graph *graph, graph_value *x, unsigned set);
graph_value *graph_reverse_axes(model_graph *graph, graph_value *x, unsigned set);

/* A transpose by an order that a file gives, and that may be no permutation. */
graph_value *graph_permute(model_graph *graph, graph_value *x, const int32_t *order, size_t count);

/* The transpose that undoes another. */
transpose_attributes inverse_order(const transpose_attributes *order);

#endif
