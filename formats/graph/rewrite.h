/* Changing a finished graph. A constant's memory is released with its last use, so passes need
 * little more than one copy of the weights. */
#ifndef INGOT_REWRITE_H
#define INGOT_REWRITE_H

#include "formats/graph/graph.h"

/* Looks at a node and what comes before it, and returns a value to stand in for its one output, or
 * NULL. New nodes go in just before it. */
typedef graph_value *rewrite_rule(model_graph *graph, graph_node *node);

/* Applies a rule to each node in order, in linear time, and drops what is no longer used. */
void graph_rewrite(model_graph *graph, rewrite_rule *rule);

void graph_drop_dead_nodes(model_graph *graph);

/* For a rule: computes a value now, whatever its size, if its producer has only constants. */
graph_value *graph_fold(model_graph *graph, graph_value *value);

/* For a rule: releases a constant that it has made once it returns, unless a node uses it by then.
 */
graph_value *graph_temporary(model_graph *graph, graph_value *value);

/* The node that computes a value, if it is that operator; otherwise NULL. */
graph_node *graph_made_by(const graph_value *value, op_code code);

/* An input of that node, or NULL. Both take NULL, so that calls nest. */
graph_value *graph_operand(const graph_value *value, op_code code, size_t index);

/* For a rule: the node that computes a value, if it can be merged with the value's reader. So
 * nothing else may read the value, and the node must not lie outside the reader's branch or loop.
 */
graph_node *graph_sole_source(const model_graph *graph, const graph_value *value);

/* One of a node's inputs; and its first `count`. An absent one is NULL. */
graph_value *graph_node_input(const graph_node *node, size_t index);
void graph_copy_inputs(const graph_node *node, graph_value **inputs, size_t count);

#endif
