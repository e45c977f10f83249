/* Activations that are built from other operators. */
#ifndef INGOT_ACTIVATIONS_H
#define INGOT_ACTIVATIONS_H

#include "formats/graph/expressions.h"

graph_value *graph_affine(model_graph *graph, graph_value *x, double scale, double shift);
graph_value *graph_hard_sigmoid(model_graph *graph, graph_value *x, double scale, double shift);
graph_value *graph_softsign(model_graph *graph, graph_value *x);

/* x sigmoid(alpha x) */
graph_value *graph_swish(model_graph *graph, graph_value *x, double alpha);

/* x where it is positive, and otherwise slope x. */
graph_value *graph_prelu(model_graph *graph, graph_value *x, graph_value *slope);
graph_value *graph_leaky_relu(model_graph *graph, graph_value *x, double slope);

/* x where it is positive, and otherwise alpha (exp(x / width) - 1). */
graph_value *graph_elu(model_graph *graph, graph_value *x, double alpha, double width);

/* `y` where x is above the threshold, and otherwise 0. */
graph_value *graph_zero_unless_above(model_graph *graph, graph_value *x, double threshold,
                                     graph_value *y);

#endif
