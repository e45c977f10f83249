/* Reading and writing elements by their indices, which are i64. */
#ifndef INGOT_COMPOSITES_INDEXING_H
#define INGOT_COMPOSITES_INDEXING_H

#include "formats/graph/expressions.h"

/* ---- Gathers and scatters -------------------------------------------------------------------- */

/* A gather along `axis`, where x and the indices share their first `batch_rank` axes. */
graph_value *graph_gather_in_batches(model_graph *graph, graph_value *x, graph_value *indices,
                                     int32_t axis, int32_t batch_rank);

typedef struct {
    /* The gather that would read the updates' places: OP_GATHER with a vector of indices,
     * OP_GATHER_ELEMENTS or OP_GATHER_SLICES. */
    op_code gather;
    int32_t axis;
    op_code combine; /* as in scatter_attributes, or OP_SUBTRACT or OP_DIVIDE */
    graph_value *indices;
    graph_value *updates;
} scatter_plan;

graph_value *graph_scatter(model_graph *graph, graph_value *x, scatter_plan plan);

/* Reverses the first lengths[i] steps of member i of the batch. The rank of x must be known unless
 * the axes are 0 and 1. */
graph_value *graph_reverse_sequences(model_graph *graph, graph_value *x, graph_value *lengths,
                                     int32_t batch_axis, int32_t time_axis);

/* ---- Triangles, bands and one-hot vectors ---------------------------------------------------- */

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

/* ---- NumPy's strided slices, by bounds and masks --------------------------------------------- */

/* Vectors of any type, with an entry for each axis. Where one is short, or NULL, it cuts nothing.
 */
typedef struct {
    graph_value *begins;
    graph_value *ends;
    graph_value *strides;
    graph_value *begin_mask; /* nonzero: the bound is left out, as in x[:end] */
    graph_value *end_mask;
    graph_value *index_mask; /* nonzero: x[begin], which drops the axis; it must be a constant */
    bool ends_are_offsets;   /* from where the slice begins, once that is within the axis */
} strided_slice;

/* These need the rank of x. */
graph_value *graph_strided_slice(model_graph *graph, graph_value *x, const strided_slice *slice);

/* A copy of x, with `update` in place of the slice. */
graph_value *graph_strided_update(model_graph *graph, graph_value *x, const strided_slice *slice,
                                  graph_value *update);

/* `sizes` elements from `begins` on, or for -1 all the rest. */
graph_value *graph_sized_slice(model_graph *graph, graph_value *x, graph_value *begins,
                               graph_value *sizes);

#endif
