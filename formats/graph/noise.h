/* Noise, in f32. It is drawn afresh at each execution, and is not that of any other runtime. */
#ifndef INGOT_NOISE_H
#define INGOT_NOISE_H

#include "formats/graph/expressions.h"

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
