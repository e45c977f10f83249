/* Transposed convolution, and its parts. As in layers.h, the channels come first. Lists of sizes
 * are i64 vectors with an entry for each spatial axis. */
#ifndef INGOT_TRANSPOSED_H
#define INGOT_TRANSPOSED_H

#include "formats/graph/graph.h"

/* The window's padding is cut off the result. Where it is not explicit, it is whatever leaves
 * `sizes`, or without those, the input's sizes times the strides. */
typedef struct {
    window_attributes window;
    int spatial_rank;
    int64_t groups;
    graph_value *extra; /* added after each axis; or NULL */
    graph_value *sizes; /* of the result; or NULL */
} transposed_geometry;

/* The weights are [inputs, outputs of a group, kernel...]. `bias` may be NULL. */
graph_value *graph_conv_transpose(model_graph *graph, graph_value *x, graph_value *weights,
                                  graph_value *bias, const transposed_geometry *geometry);

/* Sums windows, [batch, their places..., groups, taps, channels of a group], into images.
 * `geometry` is the kernel, the padding before, and the sizes of the result. Of `window`, only the
 * strides and dilations count. */
graph_value *graph_overlap_add(model_graph *graph, graph_value *windows,
                               const window_attributes *window, int spatial_rank,
                               graph_value *const geometry[3]);

/* The sizes that so many windows span, with the padding. */
graph_value *graph_spanned_sizes(model_graph *graph, const window_attributes *window,
                                 int spatial_rank, graph_value *counts, graph_value *kernel);

/* The explicit padding on both sides of each axis. */
graph_value *graph_both_paddings(model_graph *graph, const window_attributes *window,
                                 int spatial_rank);

#endif
