/* Reading and writing NumPy's slices, as formats describe them: by bounds and masks. */
#ifndef INGOT_STRIDED_SLICES_H
#define INGOT_STRIDED_SLICES_H

#include "formats/graph/expressions.h"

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
