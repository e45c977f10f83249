/* Nodes for operators that the user supplies when the model is opened. */
#ifndef INGOT_GRAPH_CUSTOM_H
#define INGOT_GRAPH_CUSTOM_H

#include "formats/graph/graph.h"

typedef struct {
    const char *name;
    value_list inputs;
    value_list attributes;      /* from the functions below */
    const graph_value *outputs; /* their types and ranks, to which the runtime holds the operator */
    size_t output_count;
} graph_custom;

/* Each names a constant that nothing else uses: numbers; texts, as a u8 vector with a NUL after
 * each; and one text. */
graph_value *graph_attribute(model_graph *graph, const char *name, graph_value *constant);
graph_value *graph_text_attribute(model_graph *graph, const char *name, graph_value *text);
graph_value *graph_string_attribute(model_graph *graph, const char *name, const void *text,
                                    size_t length);

/* The array of outputs, or NULL once the graph has failed. */
graph_value *graph_add_custom(model_graph *graph, const graph_custom *custom);

#endif
