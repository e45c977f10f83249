/* Changing a finished graph. A constant's memory is released with its last use, so passes need
 * little more than one copy of the weights. */
#ifndef INGOT_REWRITE_H
#define INGOT_REWRITE_H

#include "formats/graph/graph.h"

/* Looks at a node and what comes before it, and returns a value to stand in for its one output, or
 * NULL. New nodes go in just before it. */
typedef graph_value *rewrite_rule(model_graph *graph, graph_node *node, void *context);

/* Applies a rule to each node in order, in linear time, and drops what is no longer used. */
void graph_rewrite(model_graph *graph, rewrite_rule *rule, void *context);

void graph_drop_dead_nodes(model_graph *graph);

/* For a rule: computes a value now, whatever its size, if its producer has only constants. */
graph_value *graph_fold(model_graph *graph, graph_value *value);

/* For a rule: releases a constant that it has made once it returns, unless a node uses it. */
graph_value *graph_temporary(model_graph *graph, graph_value *value);

/* The node that computes a value, if it is that operator; otherwise NULL. */
graph_node *graph_made_by(const graph_value *value, op_code code);

/* One of a node's inputs, or NULL for an absent one. */
graph_value *graph_node_input(const graph_node *node, size_t index);

/* A copy of a node with one output, to change and add again. */
typedef struct {
    op_code code;
    any_attributes attributes;
    graph_value *inputs[BOTTLENECK_INPUT_COUNT]; /* the most of any operator that has a limit */
} node_draft;

node_draft graph_draft(const graph_node *node);
graph_value *graph_add_draft(model_graph *graph, const node_draft *draft);

/* Adds a node again, with x as one of its inputs. */
graph_value *graph_add_with(model_graph *graph, const graph_node *node, size_t index,
                            graph_value *x);

/* What a pass has made of a value, for the next node that shares it. Zeroed, it is empty. */
typedef struct {
    graph_value **slots;
    size_t count;
    graph_value *spare; /* the slot of every key once the graph has failed */
} value_map;

/* The key's slot, which stays in place until the next call. It holds NULL at first, and again once
 * nothing uses what was put there, since that may have been released. */
graph_value **value_map_slot(model_graph *graph, value_map *map, const graph_value *key);

#endif
