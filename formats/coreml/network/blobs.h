/* A NeuralNetwork has only floats, and no scalars. These tell where its blobs stand for more. */
#ifndef INGOT_COREML_BLOBS_H
#define INGOT_COREML_BLOBS_H

#include "formats/coreml/network/layer.h"

/* An input that lists sizes or positions, as an i64 vector. */
graph_value *layer_integers(coreml_layer *layer, size_t index);

/* That input if it is there, and otherwise the layer's own repeated field. */
graph_value *layer_integers_or(coreml_layer *layer, size_t index, uint32_t field);

/* That input as an i64 or an f32 if it is there, and otherwise the layer's own field. */
graph_value *layer_int_or(coreml_layer *layer, size_t index, uint32_t field);
graph_value *layer_float_or(coreml_layer *layer, size_t index, uint32_t field);

/* Casts blobs to one type. It is i64 where sizes meet whole constants, so that they keep their
 * symbols. */
value_list unify_blobs(model_graph *graph, graph_value **blobs, size_t count);

/* All the inputs, cast so. */
value_list layer_all_inputs(coreml_layer *layer);

/* A scalar becomes a vector of length 1. */
graph_value *as_blob(model_graph *graph, graph_value *x);

#endif
