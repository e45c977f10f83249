/* The state that the parts of the importer share. */
#ifndef INGOT_ONNX_IMPORTER_H
#define INGOT_ONNX_IMPORTER_H

#include "formats/onnx/node.h"
#include "formats/onnx/source_graph.h"
#include "formats/source/import_options.h"

enum { NO_OPSET = 0, NEWEST_OPSET = 27 };

typedef struct local_function {
    pb_bytes proto; /* a FunctionProto; no bytes in an empty slot */
    pb_bytes domain;
    pb_bytes name;
    pb_bytes overload;
    bool is_being_lowered;
    bool is_checked;
    size_t expanded_nodes; /* once it is checked: what one call comes to */
} local_function;

typedef struct {
    model_graph *graph;
    const import_options *options;
    source_graph *source;      /* the main graph */
    local_function *functions; /* a hash table */
    size_t function_slots;
    int depth;                /* of subgraphs and calls */
    bool aligns_whole_pixels; /* what the producer means by Resize's align_corners */
} onnx_importer;

/* One graph or one call of a function, as it is being lowered. */
struct onnx_scope {
    onnx_importer *importer;
    source_graph *source;
    int64_t opset;
    const onnx_node *call; /* of the function that this is, or is in */
    pb_bytes function;
};

/* ---- scope.c --------------------------------------------------------------------------------- */

/* The value of a name whose producer, if any, has been lowered. Weights are read on first use. */
graph_value *onnx_value_of(const onnx_scope *scope, pb_bytes name);

/* Lowers the needed nodes, and returns the first. It recurses into subgraphs and functions,
 * FLAT_MAX_NESTING deep at most. */
const source_node *onnx_lower_nodes(const onnx_scope *scope);

/* Binds the inputs of a subgraph or a function, and lowers it. Stores `count` of its outputs. */
void onnx_lower_body(const onnx_scope *scope, value_list inputs, graph_value **outputs,
                     size_t count);

/* The version of the default domain in a list of opsets, or else `fallback`. */
int64_t onnx_default_opset(model_graph *graph, pb_bytes proto, uint32_t field, int64_t fallback);

/* ---- functions.c ----------------------------------------------------------------------------- */

void onnx_index_functions(onnx_importer *importer, pb_bytes model);

/* The one that a NodeProto calls, or NULL. */
local_function *onnx_find_function(const onnx_importer *importer, pb_bytes node);
void onnx_lower_call(onnx_node *node, local_function *function);

/* ---- ports.c --------------------------------------------------------------------------------- */

/* Reads a TypeProto into a port. Its type is INGOT_NO_TYPE if the proto says nothing. */
void onnx_read_declaration(model_graph *graph, pb_bytes type, graph_port *port);

void onnx_import_inputs(onnx_importer *importer);

/* The first makes the ports, and marks the nodes that they need. The second, after the lowering,
 * gives them their values. */
void onnx_choose_outputs(onnx_importer *importer);
void onnx_bind_outputs(const onnx_scope *scope);

/* Lists a lowered graph's tensors: those from `first` on in their order, then the rest. */
void onnx_list_tensors(const source_graph *source, const source_node *first);

/* Fails for an output that the user has asked for, and that the graph lacks. */
void onnx_refuse_output(const source_graph *source, const char *name);

/* ---- unread.c -------------------------------------------------------------------------------- */

/* After a lowering: refuses an attribute or an input that it did not read, and an output that it
 * did not make, unless that is known to be harmless. */
void onnx_refuse_unread(const onnx_node *node);

/* ---- tables.c -------------------------------------------------------------------------------- */

/* Refuses a model with operators that have no lowering, and names them all; and one whose
 * functions expand to too many nodes. */
void onnx_check_operators(onnx_importer *importer);

/* ---- tensor.c -------------------------------------------------------------------------------- */

/* A type that Ingot lacks is an error. */
ingot_type onnx_element_type(model_graph *graph, uint64_t number);

/* The constant that a TensorProto holds, or refers to. */
graph_value *onnx_tensor(model_graph *graph, pb_bytes proto);

#endif
