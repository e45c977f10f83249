/* Activations that are built from other operators. */
#ifndef INGOT_ACTIVATIONS_H
#define INGOT_ACTIVATIONS_H

#include "formats/graph/expressions.h"

/* scale x + shift. It adds nothing that changes nothing, and two negations cancel. */
graph_value *graph_affine(model_graph *graph, graph_value *x, double scale, double shift);

/* A clip that merges with one that made x, even across a negation: some formats have no other way
 * to say min(x, 6) than -max(-x, -6). */
graph_value *graph_clamp(model_graph *graph, graph_value *x, double low, double high);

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

/* x where it is at least the threshold, and otherwise 0. */
graph_value *graph_zero_below(model_graph *graph, graph_value *x, double threshold);

/* A leaky ReLU that is at most `high`. */
graph_value *graph_clamped_relu(model_graph *graph, graph_value *x, double slope, double high);

/* alpha tanh(beta x), and alpha softplus(beta x) */
graph_value *graph_scaled_tanh(model_graph *graph, graph_value *x, double alpha, double beta);
graph_value *graph_scaled_softplus(model_graph *graph, graph_value *x, graph_value *alpha,
                                   graph_value *beta);

typedef enum { GELU_EXACT, GELU_BY_TANH, GELU_BY_SIGMOID, GELU_FORM_COUNT } gelu_form;

graph_value *graph_gelu(model_graph *graph, graph_value *x, gelu_form form);

#endif
