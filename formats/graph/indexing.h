/* Gathers and scatters that take more than one operator. Indices are i64. */
#ifndef INGOT_INDEXING_H
#define INGOT_INDEXING_H

#include "formats/graph/expressions.h"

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

#endif
