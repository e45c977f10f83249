/* The layers of a network: convolutions, norms and matrix multiplications. */
#ifndef INGOT_COMPOSITES_LAYERS_H
#define INGOT_COMPOSITES_LAYERS_H

#include "formats/graph/expressions.h"

/* ---- Convolution and pooling ----------------------------------------------------------------- */

/* These take NCHW, as most formats have it, with any number of spatial axes. The runtime computes
 * in NHWC, so each layer comes between two transposes, which a pass then cancels. */

graph_value *graph_channels_last(model_graph *graph, graph_value *x, int rank);
graph_value *graph_channels_first(model_graph *graph, graph_value *x, int rank);

/* [outputs, inputs of a group, kernel...] to [groups, outputs of a group, kernel..., inputs] */
graph_value *graph_grouped_weights(model_graph *graph, graph_value *weights, int rank,
                                   int64_t groups);

/* The weights are [outputs, inputs of a group, kernel...]. `bias` may be NULL. */
graph_value *graph_conv(model_graph *graph, graph_value *x, graph_value *weights, graph_value *bias,
                        int64_t groups, const window_attributes *window);

/* `attributes` is the struct of the operator `code`. */
graph_value *graph_pool(model_graph *graph, op_code code, graph_value *x, int spatial_rank,
                        const void *attributes);

/* The root of the sum of the squares in each window. */
graph_value *graph_l2_pool(model_graph *graph, graph_value *x, int spatial_rank,
                           const pool_attributes *attributes);

/* One of a window's lists, as an i64 vector. The rank is at most MAX_SPATIAL_RANK. */
graph_value *graph_per_axis(model_graph *graph, const int32_t *values, int spatial_rank);

/* Reshapes a vector so that it broadcasts along the channels of a tensor of that rank. */
graph_value *graph_per_channel(model_graph *graph, graph_value *vector, int rank);

/* ---- Transposed convolution ------------------------------------------------------------------ */

/* Also in NCHW. Lists of sizes are i64 vectors with an entry for each spatial axis. */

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

/* The sizes that so many windows cover, with the padding. */
graph_value *graph_covered_sizes(model_graph *graph, const window_attributes *window,
                                 int spatial_rank, graph_value *counts, graph_value *kernel);

/* The explicit padding on both sides of each axis. */
graph_value *graph_both_paddings(model_graph *graph, const window_attributes *window,
                                 int spatial_rank);

/* ---- Normalization --------------------------------------------------------------------------- */

typedef struct {
    graph_value *scale; /* these two may be NULL */
    graph_value *bias;
    graph_value *mean; /* these two are for graph_batch_norm alone */
    graph_value *variance;
    float epsilon;
} graph_norm;

/* By the given mean and variance. The parameters broadcast to x once they have `later_axes` more
 * axes at their end. */
graph_value *graph_batch_norm(model_graph *graph, graph_value *x, const graph_norm *norm,
                              int later_axes);

/* Normalizes the last `spatial_rank` axes together. The parameters are for the axis before them. */
graph_value *graph_instance_norm(model_graph *graph, graph_value *x, const graph_norm *norm,
                                 int spatial_rank);

/* Normalizes a set of axes together (see movement.h), of x with a known rank. The parameters have
 * one element for each that is normalized together. */
graph_value *graph_layer_norm(model_graph *graph, graph_value *x, const graph_norm *norm,
                              unsigned axes);

/* x / sqrt(sum of squares + epsilon), over the last `count` axes. */
graph_value *graph_l2_normalize(model_graph *graph, graph_value *x, int count, double epsilon);

typedef struct {
    int axis; /* of the channels; not negative */
    int32_t size;
    float alpha;
    float beta;
    float bias;
    bool leans_forward; /* of an even size, the odd neighbour is a later channel */
} response_norm;

/* x / (bias + alpha * mean square of `size` neighbouring channels) ^ beta. */
graph_value *graph_response_norm(model_graph *graph, graph_value *x, response_norm norm);

/* ---- Matmul, in the form that a pass makes a dense layer of ---------------------------------- */

/* With NumPy's rules, for known ranks. To transpose is to swap the last two axes, if there are two.
 */
graph_value *graph_matmul(model_graph *graph, graph_value *a, bool transpose_a, graph_value *b,
                          bool transpose_b);

/* On the last axis of x. The weights are [outputs, inputs]; `bias` may be NULL. */
graph_value *graph_linear(model_graph *graph, graph_value *x, graph_value *weights,
                          graph_value *bias);

/* With NumPy's rules, for known ranks. The operands are multiplied from left to right. */
graph_value *graph_einsum(model_graph *graph, const char *equation, value_list operands);

#endif
