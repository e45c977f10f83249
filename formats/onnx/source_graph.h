/* An index of a GraphProto: what each name stands for, and the order in which to lower the nodes.
 */
#ifndef INGOT_ONNX_SOURCE_GRAPH_H
#define INGOT_ONNX_SOURCE_GRAPH_H

#include "formats/graph/graph.h"
#include "formats/wire/protobuf.h"

typedef struct source_node source_node;

typedef struct {
    pb_bytes name;
    pb_bytes initializer; /* a TensorProto */
    pb_bytes declared;    /* a TypeProto */
    source_node *producer;
    bool is_input;
    graph_value *value; /* once it has been lowered */
} source_name;

struct source_node {
    pb_bytes proto;
    bool is_needed;
    bool is_open; /* the search for an order is inside it */
    bool is_ordered;
    pb_bytes unread;     /* the inputs that a search has yet to follow */
    source_node *caller; /* the node that the search came from */
    source_node *next;   /* in the order */
};

typedef struct {
    model_graph *graph;
    source_name *names; /* a hash table */
    size_t name_slots;
    source_node *nodes;
    size_t node_count;
} source_graph;

/* Failures are the graph's, as in graph.h. */
void source_graph_index(source_graph *source, model_graph *graph, pb_bytes proto);

/* NULL if nothing in the graph defines it. */
source_name *source_graph_find(const source_graph *source, pb_bytes name);

/* Marks the nodes that a name depends on. */
void source_graph_need(source_graph *source, const source_name *name);

/* Links the needed nodes, each after its inputs' and otherwise as the file has them. */
source_node *source_graph_order(source_graph *source);

/* For messages and profiles: the node's name, or else its first output's. */
pb_bytes source_node_name(const source_node *node);

#endif
