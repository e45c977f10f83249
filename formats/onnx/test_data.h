/* The .pb files of ONNX's test_data_set folders. */
#ifndef INGOT_ONNX_TEST_DATA_H
#define INGOT_ONNX_TEST_DATA_H

#include "formats/graph/graph.h"

/* Reads a TensorProto, or for a port with `flags` a SequenceProto or an OptionalProto, as
 * constants. The list of an absent value has no `items`. Failures are the graph's. */
value_list onnx_read_test_data(model_graph *graph, const void *data, size_t bytes, uint32_t flags);

#endif
