/* An index of a graph or a function's body: what each name stands for, and the order in which to
 * lower the nodes. */
#ifndef INGOT_ONNX_SOURCE_GRAPH_H
#define INGOT_ONNX_SOURCE_GRAPH_H

#include "formats/graph/graph.h"
#include "formats/wire/protobuf.h"

typedef struct source_graph source_graph;
typedef struct source_node source_node;

typedef struct {
    pb_bytes name;
    pb_bytes initializer; /* a TensorProto */
    pb_bytes declared;    /* a TypeProto */
    source_node *producer;
    bool is_input;
    graph_value *value; /* once it has been lowered */
} source_name;

/* A node whose output a subgraph reads from outside. */
typedef struct source_capture {
    struct source_capture *next;
    source_node *producer;
} source_capture;

struct source_node {
    pb_bytes proto;
    source_graph *subgraphs; /* those in its attributes */
    source_capture *captures;
    bool is_needed;
    bool is_open; /* the search for an order is inside it */
    bool is_ordered;
    pb_bytes unread; /* the inputs and captures that a search has yet to follow */
    const source_capture *unread_captures;
    source_node *caller; /* the node that the search came from */
    source_node *next;   /* in the order */
};

struct source_graph {
    model_graph *graph;
    pb_bytes proto;
    bool is_function;
    source_name *names; /* a hash table */
    size_t name_slots;
    source_node *nodes;
    size_t node_count;

    source_graph *parent; /* of a subgraph */
    source_node *holder;
    int depth;
    pb_bytes attribute; /* the holder's name for it */
    source_graph *next_sibling;
    source_graph *next_indexed; /* from the top, this visits every graph inside */
};

/* Indexes a GraphProto or a FunctionProto, and the graphs inside it. NULL if the graph has failed.
 */
source_graph *source_graph_index(model_graph *graph, pb_bytes proto, bool is_function);

/* NULL if nothing in this graph defines it; and the same with the graphs around it. */
source_name *source_graph_find(const source_graph *source, pb_bytes name);
source_name *source_graph_look_up(const source_graph *source, pb_bytes name);

/* These take the next input's or output's name off `rest`, which starts as the graph's `proto`. */
bool source_next_input(const source_graph *source, pb_bytes *rest, pb_bytes *name);
bool source_next_output(const source_graph *source, pb_bytes *rest, pb_bytes *name);

/* Marks the nodes that a name depends on; and those that the graph's own outputs do. */
void source_graph_need(source_graph *source, const source_name *name);
void source_graph_need_outputs(source_graph *source);

/* Links the needed nodes, each after its inputs' and otherwise as the file has them. */
source_node *source_graph_order(source_graph *source);

/* For messages and profiles: the node's name, or else its first output's. */
pb_bytes source_node_name(const source_node *node);

#endif
