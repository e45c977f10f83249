/* Recognizes functions that exporters spell out, in whatever order they multiply and add. */
#include <math.h>

#include "tools/convert/passes/fuse_norms.h"
#include "tools/convert/passes/passes.h"
#include "tools/convert/passes/scalars.h"

enum { MOST_FACTORS = 4, MOST_STEPS = 2 * MOST_FACTORS };

/* coefficient * factors[0] * factors[1] ... */
typedef struct {
    double coefficient;
    graph_value *factors[MOST_FACTORS];
    size_t count;
} factorization;

/* Splits a product into two factors and a number, looking through nodes that nothing else uses. */
static bool factorize(graph_node *node, factorization *product)
{
    *product = (factorization){1, {node->outputs}, 1};
    for (size_t i = 0, steps = 0; i < product->count && steps < MOST_STEPS; steps++) {
        graph_value *y = product->factors[i];
        bool is_private = y == node->outputs || y->uses == 1;
        graph_value *x = is_private ? without_factor(y, &product->coefficient) : NULL;
        const graph_node *inner = is_private ? graph_made_by(y, OP_MULTIPLY) : NULL;

        if (x) {
            product->factors[i] = x;
        } else if (inner && product->count < MOST_FACTORS) {
            product->factors[i] = inner->inputs[0];
            product->factors[product->count++] = inner->inputs[1];
        } else {
            i++;
        }
    }
    return product->count == 2;
}

/* Whether gate is 1 + erf(x / sqrt 2). */
static bool is_gelu_gate(const graph_value *gate, const graph_value *x)
{
    double one = 0;
    double scale = 1;
    const graph_value *argument = graph_operand(without_number(gate, OP_ADD, &one), OP_ERF, 0);

    return one == 1 && without_factor(argument, &scale) == x && is_near(scale, sqrt(0.5));
}

/* If y is a number times a power of x, returns the exponent and multiplies the coefficient. */
static int power_of(const graph_value *y, const graph_value *x, double *coefficient)
{
    const graph_value *pending[MOST_STEPS + 1] = {y};
    size_t count = 1;
    int total = 0;

    for (size_t steps = 0; count && steps < MOST_STEPS; steps++) {
        const graph_value *factor = pending[--count];
        const graph_value *inner = factor == x ? NULL : without_factor(factor, coefficient);
        const graph_node *product = graph_made_by(factor, OP_MULTIPLY);
        double exponent = 1;

        if (inner) {
            pending[count++] = inner;
        } else if (factor == x || (without_number(factor, OP_POWER, &exponent) == x &&
                                   (exponent == 2 || exponent == 3))) {
            total += (int)exponent;
        } else if (product) {
            pending[count++] = product->inputs[0];
            pending[count++] = product->inputs[1];
        } else {
            return 0;
        }
    }
    return count ? 0 : total;
}

/* Whether y is a x + b x^3, as a sum that may be scaled or as a x (1 + b x^2 / a). */
static bool is_odd_cubic(const graph_value *y, const graph_value *x, double a, double b)
{
    double scale = 1;
    const graph_value *unscaled = without_factor(y, &scale);
    const graph_node *node = unscaled ? unscaled->producer : y->producer;

    for (size_t side = 0; side < 2 && node; side++) {
        double linear = scale;
        double ratio = 1;
        double one = 1;

        if ((node->code != OP_ADD && node->code != OP_MULTIPLY) ||
            power_of(node->inputs[side], x, &linear) != 1 || !is_near(linear, a))
            continue;

        const graph_value *rest = node->inputs[1 - side];
        if (node->code == OP_ADD && power_of(rest, x, &ratio) == 3 && is_near(scale * ratio, b))
            return true;
        rest = node->code == OP_MULTIPLY ? without_number(rest, OP_ADD, &one) : NULL;
        if (rest && one == 1 && power_of(rest, x, &ratio) == 2 && is_near(linear * ratio, b))
            return true;
    }
    return false;
}

/* Whether gate is 1 + tanh(sqrt(2 / pi) (x + 0.044715 x^3)). */
static bool is_tanh_gate(const graph_value *gate, const graph_value *x)
{
    const double slope = 0.7978845608028654;
    double one = 0;
    const graph_value *argument = graph_operand(without_number(gate, OP_ADD, &one), OP_TANH, 0);

    return argument && one == 1 && is_odd_cubic(argument, x, slope, slope * 0.044715);
}

/* Whether the gate times the coefficient is x / 6 + 1 / 2, kept between 0 and 1. */
static bool is_hard_gate(const graph_value *gate, const graph_value *x, double coefficient)
{
    const graph_node *clip = graph_made_by(gate, OP_CLIP);
    double shift = 0;
    double scale = 1;

    if (!clip || clip->attributes.of_clip.low != 0 || coefficient < 0)
        return false;

    const graph_value *scaled = without_number(clip->inputs[0], OP_ADD, &shift);
    return (scaled == x || without_factor(scaled, &scale) == x) &&
           is_near(coefficient * scale, 1.0 / 6) && is_near(coefficient * shift, 0.5) &&
           is_near(coefficient * clip->attributes.of_clip.high, 1);
}

/* Hard swish makes 0 of all up to -3, so a step before it that does the same can go. */
static graph_value *without_threshold(graph_value *y)
{
    const graph_node *choice = graph_made_by(y, OP_WHERE);
    const graph_node *test = graph_made_by(graph_operand(y, OP_WHERE, 0), OP_LESS);
    double threshold = 0;
    double below = 0;

    if (test && test->inputs[0] == choice->inputs[2] &&
        is_scalar_for(test->inputs[1], test->inputs[0], &threshold) && threshold <= -3 &&
        is_scalar_for(choice->inputs[1], test->inputs[0], &below) && below == 0)
        return test->inputs[0];
    return y;
}

static graph_value *fuse_gated(model_graph *graph, graph_node *node)
{
    factorization product;

    if (!factorize(node, &product))
        return NULL;
    for (size_t i = 0; i < 2; i++) {
        graph_value *x = product.factors[i];
        const graph_value *gate = product.factors[1 - i];

        if (product.coefficient == 0.5 && is_gelu_gate(gate, x))
            return graph_unary(graph, OP_GELU, x);
        if (product.coefficient == 0.5 && is_tanh_gate(gate, x))
            return graph_unary(graph, OP_GELU_TANH, x);
        if (product.coefficient == 1 && graph_operand(gate, OP_SIGMOID, 0) == x)
            return graph_unary(graph, OP_SILU, x);
        if (is_hard_gate(gate, x, product.coefficient))
            return graph_unary(graph, OP_HARD_SWISH, without_threshold(x));
    }
    return NULL;
}

graph_value *fuse_functions(model_graph *graph, graph_node *node)
{
    if (node->outputs->type != INGOT_F32)
        return NULL;

    bool is_product = node->code == OP_MULTIPLY || node->code == OP_DIVIDE;
    graph_value *gated = is_product ? fuse_gated(graph, node) : NULL;
    return gated ? gated : fuse_norms(graph, node);
}
