/* Elementwise functions that are built from the runtime's operators. */
#ifndef INGOT_COMPOSITES_ELEMENTWISE_H
#define INGOT_COMPOSITES_ELEMENTWISE_H

#include "formats/graph/expressions.h"

/* ---- Activations ----------------------------------------------------------------------------- */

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

/* ---- Arithmetic ------------------------------------------------------------------------------ */

/* -1, 0 or 1; NaN stays. */
graph_value *graph_sign(model_graph *graph, graph_value *x);

graph_value *graph_reciprocal(model_graph *graph, graph_value *x);
graph_value *graph_inverse_root(model_graph *graph, graph_value *x);
graph_value *graph_exp2(model_graph *graph, graph_value *x);

/* Unlike OP_EQUAL, it takes bools too. */
graph_value *graph_equal(model_graph *graph, graph_value *a, graph_value *b);

/* Rounds down, for integers too. */
graph_value *graph_floor_divide(model_graph *graph, graph_value *a, graph_value *b);

/* x * scale + shift, where either may be NULL. A pass folds that into the layer before. */
graph_value *graph_scale_shift(model_graph *graph, graph_value *x, graph_value *scale,
                               graph_value *shift);

/* ---- Random numbers -------------------------------------------------------------------------- */

/* They are f32, drawn afresh at each execution, and not those of any other runtime. */

typedef struct {
    graph_value *sizes; /* of the result, as an i64 vector */
    bool has_seed;      /* without one, each node has its own */
    float seed;
} noise_source;

graph_value *graph_uniform_noise(model_graph *graph, noise_source source, double low, double high);
graph_value *graph_normal_noise(model_graph *graph, noise_source source, double mean,
                                double deviation);

/* Bools. */
graph_value *graph_bernoulli_noise(model_graph *graph, noise_source source, graph_value *chances);

/* Draws `count` i64 indices into each row of weights, which need not add up to 1. They take the
 * place of the last axis, whatever the source's sizes. */
graph_value *graph_categorical_noise(model_graph *graph, noise_source source, graph_value *weights,
                                     int32_t count);

#endif
