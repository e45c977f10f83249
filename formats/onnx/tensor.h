/* ONNX's element types and tensors. */
#ifndef INGOT_ONNX_TENSOR_H
#define INGOT_ONNX_TENSOR_H

#include "formats/graph/graph.h"
#include "formats/wire/protobuf.h"

/* A type that Ingot lacks is an error. */
ingot_type onnx_element_type(model_graph *graph, uint64_t number);

/* The constant that a TensorProto holds, or refers to. */
graph_value *onnx_tensor(model_graph *graph, pb_bytes proto);

#endif
