/* What the lowerings of attention share. */
#ifndef INGOT_ONNX_ATTENTION_H
#define INGOT_ONNX_ATTENTION_H

#include "formats/graph/attention.h"
#include "formats/onnx/node.h"

/* For lowerings whose inputs come as given, because their float types may differ. */
graph_value *onnx_as_f32(onnx_node *node, graph_value *x);

/* Stores an output, if the node has that many. */
void onnx_offer(onnx_node *node, size_t index, graph_value *y);

/* The tokens of `past`, which may be NULL, and then those of x; all in heads. */
graph_value *onnx_after_past(onnx_node *node, graph_value *past, graph_value *x);

/* com.microsoft.Attention after its input projection, which is f32[batch, tokens, features]. It
 * reads the node's attributes, stores output 1 and returns output 0. The other arguments are i64,
 * f32 and f32, or NULL. */
graph_value *onnx_attend_projected(onnx_node *node, graph_value *projected, graph_value *mask,
                                   graph_value *past, graph_value *bias);

#endif
