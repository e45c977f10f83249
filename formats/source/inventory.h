/* What users are told of a source, whatever the lowerings and passes make of it: its tensors and
 * the number of its parameters. Importers report both as they read. */
#ifndef INGOT_SOURCE_INVENTORY_H
#define INGOT_SOURCE_INVENTORY_H

#include "formats/graph/graph.h"
#include "formats/source/spelling.h"

/* A tensor outside all branches and loops. */
typedef struct source_tensor {
    struct source_tensor *next;
    const char *name;
    const char *operator_name; /* as the source calls the one that makes it; NULL for a weight */
    const graph_value *value;  /* NULL for a weight, and for what no output needs */
} source_tensor;

/* Adds one to the graph's list. The texts must last as long as the graph. */
void graph_list_tensor(model_graph *graph, const char *name, const char *operator_name,
                       const graph_value *value);

/* Fails for an output that the user has asked for, once the guess has been offered every name. */
void graph_refuse_output(model_graph *graph, const spelling_guess *guess);

/* Counts the elements of one of the source's constants, and returns it. Scalars, masks and i64,
 * which holds shapes and indices, are no parameters. */
graph_value *graph_count_parameters(model_graph *graph, graph_value *constant);

#endif
