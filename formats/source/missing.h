/* Collects the operators that a model needs and an importer lacks, so that one try tells all. */
#ifndef INGOT_SOURCE_MISSING_H
#define INGOT_SOURCE_MISSING_H

#include "formats/graph/graph.h"

/* All zero is an empty list. */
typedef struct {
    const char **names;
    size_t count;
} missing_list;

/* The name is copied. */
void missing_add(model_graph *graph, missing_list *list, const char *name);

/* Fails the graph, unless the list is empty. */
void missing_refuse(model_graph *graph, const missing_list *list);

#endif
