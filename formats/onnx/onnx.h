/* The ONNX importer, and the reader of ONNX's test data. */
#ifndef INGOT_ONNX_H
#define INGOT_ONNX_H

#include "formats/graph/graph.h"
#include "formats/source/import_options.h"

/* Fills an empty graph. Its constants may point into `data`. */
ingot_status onnx_import(model_graph *graph, const void *data, size_t bytes,
                         const import_options *options);

/* Reads a TensorProto, or for a port with `flags` a SequenceProto or an OptionalProto, as
 * constants. The list of an absent value has no `items`. Failures are the graph's. */
value_list onnx_read_test_data(model_graph *graph, const void *data, size_t bytes, uint32_t flags);

#endif
