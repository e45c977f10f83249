/* Normalization. */
#ifndef INGOT_NORMS_H
#define INGOT_NORMS_H

#include "formats/graph/expressions.h"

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

/* Normalizes a set of axes together (see axis_sets.h), of x with a known rank. The parameters have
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

#endif
