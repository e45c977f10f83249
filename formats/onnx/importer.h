/* The state that the parts of the importer share. */
#ifndef INGOT_ONNX_IMPORTER_H
#define INGOT_ONNX_IMPORTER_H

#include "formats/graph/import_options.h"
#include "formats/onnx/source_graph.h"

typedef struct {
    model_graph *graph;
    const import_options *options;
    pb_bytes proto; /* the GraphProto */
    source_graph source;
    int64_t opset;
} onnx_importer;

/* The value of a name whose producer, if any, has been lowered. Weights are read on first use. */
graph_value *onnx_value_of(onnx_importer *importer, pb_bytes name);

/* Reads a TypeProto into a port's shape and symbols, and returns its element type, which is
 * INGOT_NO_TYPE if the proto says nothing. */
ingot_type onnx_read_declaration(onnx_importer *importer, pb_bytes type, graph_port *port);

void onnx_import_inputs(onnx_importer *importer);

/* The first makes the ports, and marks the nodes that they need. The second, after the lowering,
 * gives them their values. */
void onnx_choose_outputs(onnx_importer *importer);
void onnx_bind_outputs(onnx_importer *importer);

/* Refuses a model with operators that have no lowering, and names them all. */
void onnx_check_operators(onnx_importer *importer);

/* Whether a NodeProto or an OperatorSetIdProto names ONNX's own domain. */
bool onnx_is_default_domain(pb_bytes domain);

#endif
