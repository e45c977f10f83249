/* Tensors whose elements depend on where they lie: triangles, bands and one-hot vectors. */
#ifndef INGOT_MASKS_H
#define INGOT_MASKS_H

#include "formats/graph/expressions.h"

/* For the last two axes of x: the column of diagonal k in each row. Positive ones lie above. */
graph_value *graph_diagonal_columns(model_graph *graph, graph_value *x, graph_value *k);

/* Zeroes what is below diagonal k, or what is above it. */
graph_value *graph_triangle(model_graph *graph, graph_value *x, graph_value *k, bool is_upper);

/* Keeps that many diagonals on each side of the main one; for a negative number, all. */
graph_value *graph_band(model_graph *graph, graph_value *x, int32_t below, int32_t above);

typedef struct {
    graph_value *depth; /* i64 */
    graph_value *off;
    graph_value *on;
    int32_t axis; /* the new one; unless it is negative, the rank of the indices must be known */
} one_hot_coding;

/* An index outside [0, depth) selects nothing. */
graph_value *graph_one_hot(model_graph *graph, graph_value *indices, const one_hot_coding *coding);

#endif
