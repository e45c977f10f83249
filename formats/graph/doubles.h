/* Some operators have kernels for f32 alone. For f64, graph_add spells them out in operators that
 * take it. That is slower, but loses nothing, and neither the runtime nor the passes need to know.
 */
#ifndef INGOT_DOUBLES_H
#define INGOT_DOUBLES_H

#include "formats/graph/graph.h"

/* What stands in for a node that is not linked in; or NULL if the node can run as it is. */
graph_value *graph_spell_doubles(model_graph *graph, const graph_node *node);

#endif
