/* Layers on [batch, channels, spatial axes...], as most formats have them. The runtime wants the
 * channels last, so each comes between two transposes, which a pass then cancels. */
#ifndef INGOT_LAYERS_H
#define INGOT_LAYERS_H

#include "formats/graph/graph.h"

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

#endif
