/* Moving a tensor's elements about, with no arithmetic. */
#ifndef INGOT_COMPOSITES_MOVEMENT_H
#define INGOT_COMPOSITES_MOVEMENT_H

#include "formats/graph/expressions.h"

/* ---- Finding, dropping, reordering and reversing axes ---------------------------------------- */

/* Bit i of a set stands for axis i. */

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

/* ---- Padding and cropping -------------------------------------------------------------------- */

/* The amounts are pairs, (before, after), for the last axes of a tensor. */

/* `mode` is as in pad_attributes, and `value` may be NULL for 0. Pairs whose number is not known
 * are taken to be for all axes. */
graph_value *graph_add_margins(model_graph *graph, graph_value *x, graph_value *pairs,
                               uint32_t mode, graph_value *value);

/* Top, bottom, left and right. */
graph_value *graph_cut_margins(model_graph *graph, graph_value *x, const int32_t pairs[4]);

/* ---- Joining and splitting along an axis ----------------------------------------------------- */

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

/* ---- Tiles and sliding windows --------------------------------------------------------------- */

/* `repeats` is an i64 vector for the last axes; for all, if its length is not known. */
graph_value *graph_tile(model_graph *graph, graph_value *x, graph_value *repeats);

/* An axis becomes two: the windows, and the elements of each. */
graph_value *graph_sliding_windows(model_graph *graph, graph_value *x, int32_t axis, int32_t size,
                                   int32_t stride);

/* ---- Depth to space, and back ---------------------------------------------------------------- */

/* Blocks of pixels move between the last two axes and an earlier one. */

typedef struct {
    int32_t height;
    int32_t width;
    int axis;      /* the channels' or the batch's */
    bool is_inner; /* along it, the pixels of one block are neighbours */
} pixel_block;

/* Each undoes the other. They need the rank of x. */
graph_value *graph_blocks_to_space(model_graph *graph, graph_value *x, pixel_block block);
graph_value *graph_space_to_blocks(model_graph *graph, graph_value *x, pixel_block block);

#endif
