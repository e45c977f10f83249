#include "formats/graph/composites/elementwise.h"

#include <math.h>

#include "formats/base/checksum.h"
#include "formats/graph/rewrite.h"
#include <string.h>

/* ---- Activations ----------------------------------------------------------------------------- */

/* If y is x times the scalar -1, returns x. */
static graph_value *without_negation(const graph_value *y)
{
    const graph_node *product = graph_made_by(y, OP_MULTIPLY);

    if (!product || product->inputs[1]->shape.rank)
        return NULL;
    return graph_holds(product->inputs[1], -1) ? product->inputs[0] : NULL;
}

graph_value *graph_affine(model_graph *graph, graph_value *x, double scale, double shift)
{
    graph_value *opposite = scale == -1 ? without_negation(x) : NULL;

    x = opposite ? opposite : graph_with_number(graph, OP_MULTIPLY, x, scale);
    return shift == 0 ? x : graph_with_number(graph, OP_ADD, x, shift);
}

static graph_value *merged_clip(model_graph *graph, graph_value *x, double low, double high)
{
    const graph_node *inner = graph_made_by(x, OP_CLIP);
    clip_attributes first = inner ? inner->attributes.of_clip : (clip_attributes){0};

    if (inner && first.low <= first.high && first.low <= high && low <= first.high)
        return graph_clip(graph, inner->inputs[0], fmax(low, first.low), fmin(high, first.high));
    return graph_clip(graph, x, low, high);
}

graph_value *graph_clamp(model_graph *graph, graph_value *x, double low, double high)
{
    graph_value *opposite = without_negation(x);

    if (!(low <= high))
        return graph_clip(graph, x, low, high);
    if (opposite)
        return graph_affine(graph, merged_clip(graph, opposite, -high, -low), -1, 0);
    return merged_clip(graph, x, low, high);
}

graph_value *graph_hard_sigmoid(model_graph *graph, graph_value *x, double scale, double shift)
{
    return graph_clip(graph, graph_affine(graph, x, scale, shift), 0, 1);
}

graph_value *graph_softsign(model_graph *graph, graph_value *x)
{
    return graph_binary(graph, OP_DIVIDE, x,
                        graph_with_number(graph, OP_ADD, graph_unary(graph, OP_ABS, x), 1));
}

graph_value *graph_swish(model_graph *graph, graph_value *x, double alpha)
{
    if (alpha == 1)
        return graph_unary(graph, OP_SILU, x);

    graph_value *scaled = graph_with_number(graph, OP_MULTIPLY, x, alpha);
    return graph_binary(graph, OP_MULTIPLY, x, graph_unary(graph, OP_SIGMOID, scaled));
}

graph_value *graph_leaky_relu(model_graph *graph, graph_value *x, double slope)
{
    return graph_with_number(graph, OP_PRELU, x, slope);
}

graph_value *graph_elu(model_graph *graph, graph_value *x, double alpha, double width)
{
    graph_value *low =
        graph_with_number(graph, OP_DIVIDE, graph_clip(graph, x, -INFINITY, 0), width);

    low = graph_with_number(graph, OP_SUBTRACT, graph_unary(graph, OP_EXP, low), 1);
    low = graph_with_number(graph, OP_MULTIPLY, low, alpha);
    return graph_binary(graph, OP_ADD, low, graph_clip(graph, x, 0, INFINITY));
}

graph_value *graph_zero_unless_above(model_graph *graph, graph_value *x, double threshold,
                                     graph_value *y)
{
    graph_value *is_above =
        graph_binary(graph, OP_LESS, graph_number(graph, x->type, threshold), x);

    return GRAPH_ADD(graph, OP_WHERE, NULL, is_above, y, graph_number(graph, y->type, 0));
}

graph_value *graph_zero_below(model_graph *graph, graph_value *x, double threshold)
{
    graph_value *is_below = graph_with_number(graph, OP_LESS, x, threshold);

    return GRAPH_ADD(graph, OP_WHERE, NULL, is_below, graph_number(graph, x->type, 0), x);
}

graph_value *graph_clamped_relu(model_graph *graph, graph_value *x, double slope, double high)
{
    x = slope == 0 ? graph_clamp(graph, x, 0, INFINITY) : graph_leaky_relu(graph, x, slope);
    return graph_clamp(graph, x, -INFINITY, high);
}

graph_value *graph_scaled_tanh(model_graph *graph, graph_value *x, double alpha, double beta)
{
    x = graph_unary(graph, OP_TANH, graph_with_number(graph, OP_MULTIPLY, x, beta));
    return graph_with_number(graph, OP_MULTIPLY, x, alpha);
}

graph_value *graph_scaled_softplus(model_graph *graph, graph_value *x, graph_value *alpha,
                                   graph_value *beta)
{
    x = graph_unary(graph, OP_SOFTPLUS, graph_binary(graph, OP_MULTIPLY, x, beta));
    return graph_binary(graph, OP_MULTIPLY, x, alpha);
}

graph_value *graph_gelu(model_graph *graph, graph_value *x, gelu_form form)
{
    if (form == GELU_BY_SIGMOID)
        return graph_swish(graph, x, 1.702);
    return graph_unary(graph, form == GELU_BY_TANH ? OP_GELU_TANH : OP_GELU, x);
}

/* ---- Arithmetic ------------------------------------------------------------------------------ */

graph_value *graph_sign(model_graph *graph, graph_value *x)
{
    graph_value *zero = graph_number(graph, x->type, 0);
    graph_value *rest = GRAPH_ADD(graph, OP_WHERE, NULL, graph_binary(graph, OP_LESS, x, zero),
                                  graph_number(graph, x->type, -1), x);

    return GRAPH_ADD(graph, OP_WHERE, NULL, graph_binary(graph, OP_LESS, zero, x),
                     graph_number(graph, x->type, 1), rest);
}

graph_value *graph_reciprocal(model_graph *graph, graph_value *x)
{
    return graph_binary(graph, OP_DIVIDE, graph_number(graph, x->type, 1), x);
}

graph_value *graph_inverse_root(model_graph *graph, graph_value *x)
{
    return graph_reciprocal(graph, graph_unary(graph, OP_SQRT, x));
}

graph_value *graph_exp2(model_graph *graph, graph_value *x)
{
    return graph_binary(graph, OP_POWER, graph_number(graph, x->type, 2), x);
}

graph_value *graph_equal(model_graph *graph, graph_value *a, graph_value *b)
{
    if (a->type == INGOT_BOOL)
        return graph_not(graph, graph_binary(graph, OP_XOR, a, b));
    return graph_binary(graph, OP_EQUAL, a, b);
}

graph_value *graph_floor_divide(model_graph *graph, graph_value *a, graph_value *b)
{
    if (type_is_float(a->type))
        return graph_unary(graph, OP_FLOOR, graph_binary(graph, OP_DIVIDE, a, b));

    graph_value *multiple =
        graph_binary(graph, OP_SUBTRACT, a, graph_binary(graph, OP_MODULO, a, b));
    return graph_binary(graph, OP_DIVIDE, multiple, b);
}

graph_value *graph_scale_shift(model_graph *graph, graph_value *x, graph_value *scale,
                               graph_value *shift)
{
    x = scale ? graph_binary(graph, OP_MULTIPLY, x, scale) : x;
    return shift ? graph_binary(graph, OP_ADD, x, shift) : x;
}

/* ---- Random numbers -------------------------------------------------------------------------- */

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
