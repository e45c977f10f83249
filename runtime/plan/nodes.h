/* Shows a file's nodes and constants to operators, and names a node that fails. */
#ifndef INGOT_PLAN_NODES_H
#define INGOT_PLAN_NODES_H

#include "formats/flat/reader.h"
#include "runtime/ops/core/operator.h"

/* Describes a constant, by its number among all tensors. */
void describe_constant(const flat_model *file, uint32_t index, tensor *x);

/* Points an operator's context at one node. */
void node_select(const flat_model *file, uint32_t node, op_context *op);

/* Whether the node is a layer whose weights may have decayed; see CONSTANT_HAS_NOT_DECAYED. */
bool node_flushes_subnormals(const flat_model *file, uint32_t node);

/* Puts the node's name before the message, and returns `status`. */
ingot_status node_blame(const flat_model *file, uint32_t node, ingot_status status,
                        ingot_error *error);

#endif
