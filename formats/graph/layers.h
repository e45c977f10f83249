/* Layers on [batch, channels, spatial axes...], as most formats have them. The runtime wants the
 * channels last, so each comes between two transposes, which a pass then cancels. */
#ifndef INGOT_LAYERS_H
#define INGOT_LAYERS_H

#include "formats/graph/graph.h"

/* The weights are [outputs, inputs of a group, kernel...]. `bias` may be NULL. */
graph_value *graph_conv(model_graph *graph, graph_value *x, graph_value *weights, graph_value *bias,
                        int64_t groups, const window_attributes *window);

graph_value *graph_pool(model_graph *graph, op_code code, graph_value *x, int spatial_rank,
                        const pool_attributes *attributes);

/* Reshapes a vector so that it broadcasts along the channels of a tensor of that rank. */
graph_value *graph_per_channel(model_graph *graph, graph_value *vector, int rank);

#endif
