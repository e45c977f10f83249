/* The random numbers of elementwise.h. */
#include "formats/graph/composites/elementwise.h"

#include <string.h>

#include "formats/base/checksum.h"

#define TWO_PI 6.283185307179586

/* Between 0 and 1, neither included. A source has two independent streams. */
static graph_value *unit_noise(model_graph *graph, noise_source source, uint32_t stream)
{
    uint64_t hash = source.has_seed
                        ? checksum_of(&source.seed, sizeof source.seed)
                        : checksum_of(graph->origin, strlen(graph->origin)) + graph->node_count;

    return GRAPH_ADD(graph, OP_RANDOM, &(random_attributes){2 * (uint32_t)hash + stream},
                     source.sizes);
}

graph_value *graph_uniform_noise(model_graph *graph, noise_source source, double low, double high)
{
    return graph_affine(graph, unit_noise(graph, source, 0), high - low, low);
}

/* By the Box-Muller transform. */
graph_value *graph_normal_noise(model_graph *graph, noise_source source, double mean,
                                double deviation)
{
    graph_value *logarithm = graph_unary(graph, OP_LOG, unit_noise(graph, source, 0));
    graph_value *radius =
        graph_unary(graph, OP_SQRT, graph_with_number(graph, OP_MULTIPLY, logarithm, -2));
    graph_value *angle =
        graph_with_number(graph, OP_MULTIPLY, unit_noise(graph, source, 1), TWO_PI);
    graph_value *standard =
        graph_binary(graph, OP_MULTIPLY, radius, graph_unary(graph, OP_COS, angle));

    return graph_affine(graph, standard, deviation, mean);
}

graph_value *graph_bernoulli_noise(model_graph *graph, noise_source source, graph_value *chances)
{
    return graph_binary(graph, OP_LESS, unit_noise(graph, source, 0), chances);
}

/* A draw is the first place where the running sum reaches a random part of the whole. */
graph_value *graph_categorical_noise(model_graph *graph, noise_source source, graph_value *weights,
                                     int32_t count)
{
    if (count < 1)
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "there cannot be %d samples", (int)count);
    source.sizes =
        GRAPH_CONCAT(graph, 0, graph_sizes(graph, weights, 0, -1), GRAPH_INTEGERS(graph, count, 1));

    graph_value *rows = graph_binary(graph, OP_UNSQUEEZE, weights, GRAPH_INTEGERS(graph, -2));
    graph_value *sums = graph_binary(graph, OP_CUMULATE, rows, graph_number(graph, INGOT_I64, -1));
    graph_value *whole = graph_slice(graph, sums, -1, -1, INT64_MAX);
    graph_value *parts = graph_binary(graph, OP_MULTIPLY, unit_noise(graph, source, 0), whole);
    graph_value *reaches = graph_binary(graph, OP_LESS_EQUAL, parts, sums);
    return GRAPH_ADD(graph, OP_ARG_MAX, &(arg_attributes){.axis = -1},
                     graph_cast(graph, reaches, INGOT_F32));
}
