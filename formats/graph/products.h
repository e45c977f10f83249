/* Matrix products, in the form that a pass makes a dense layer of. */
#ifndef INGOT_PRODUCTS_H
#define INGOT_PRODUCTS_H

#include "formats/graph/expressions.h"

/* With NumPy's rules, for known ranks. To transpose is to swap the last two axes, if there are two.
 */
graph_value *graph_matmul(model_graph *graph, graph_value *a, bool transpose_a, graph_value *b,
                          bool transpose_b);

/* On the last axis of x. The weights are [outputs, inputs]; `bias` may be NULL. */
graph_value *graph_linear(model_graph *graph, graph_value *x, graph_value *weights,
                          graph_value *bias);

#endif
