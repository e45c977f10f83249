/* Checking what importers and passes must keep true of a graph, in builds with assertions. */
#ifndef INGOT_GRAPH_VERIFY_H
#define INGOT_GRAPH_VERIFY_H

#include "formats/graph/graph.h"

/* The first broken invariant, in words; or NULL, as also for a graph that has failed. `*where` is
 * the name of the node or port at which it shows. */
const char *graph_find_fault(model_graph *graph, const char **where);

#endif
