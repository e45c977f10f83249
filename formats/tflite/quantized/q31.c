#include "formats/tflite/quantized/q31.h"

#include <math.h>

#include "formats/graph/composites/elementwise.h"

#define Q0_ONE INT32_MAX
#define Q0_HALF (1 << 30)
#define Q0_ROOT_OF_HALF 1518500250
#define Q2_ONE (1 << 29)
#define Q3_ONE (1 << 28)

graph_value *q31_number(model_graph *graph, int64_t number)
{
    return graph_number(graph, INGOT_I64, (double)number);
}

graph_value *q31_add(model_graph *graph, graph_value *a, graph_value *b)
{
    return graph_binary(graph, OP_ADD, a, b);
}

graph_value *q31_subtract(model_graph *graph, graph_value *a, graph_value *b)
{
    return graph_binary(graph, OP_SUBTRACT, a, b);
}

graph_value *q31_plus(model_graph *graph, graph_value *x, int64_t number)
{
    return number ? q31_add(graph, x, q31_number(graph, number)) : x;
}

static graph_value *q31_from(model_graph *graph, int64_t number, graph_value *x)
{
    return q31_subtract(graph, q31_number(graph, number), x);
}

graph_value *q31_if_below(model_graph *graph, graph_value *x, int64_t limit, graph_value *below,
                          graph_value *otherwise)
{
    graph_value *is_below = graph_with_number(graph, OP_LESS, x, (double)limit);

    return GRAPH_ADD(graph, OP_WHERE, NULL, is_below, below, otherwise);
}

graph_value *q31_saturate(model_graph *graph, graph_value *x, int bits)
{
    return graph_clip(graph, x, -ldexp(1, bits - 1), ldexp(1, bits - 1) - 1);
}

graph_value *q31_divide(model_graph *graph, graph_value *x, graph_value *divisor)
{
    graph_value *half = graph_with_number(graph, OP_DIVIDE, divisor, 2);
    graph_value *nudge = q31_if_below(graph, x, 0, graph_unary(graph, OP_NEGATE, half), half);

    return graph_binary(graph, OP_DIVIDE, q31_add(graph, x, nudge), divisor);
}

graph_value *q31_shift(model_graph *graph, graph_value *x, int exponent)
{
    if (exponent < 0)
        return q31_divide(graph, x, q31_number(graph, (int64_t)1 << -exponent));
    return q31_saturate(graph, graph_with_number(graph, OP_MULTIPLY, x, ldexp(1, exponent)), 32);
}

graph_value *q31_shift_down(model_graph *graph, graph_value *x, int count)
{
    const int64_t lift = (int64_t)1 << 48; /* the operator's shift brings in zeros */

    if (!count)
        return x;
    x = q31_plus(graph, x, lift + ((int64_t)1 << (count - 1)));
    return q31_plus(graph, graph_with_number(graph, OP_SHIFT_RIGHT, x, count), -(lift >> count));
}

/* Qm times Qn, as Q(m + n). */
static graph_value *q31_multiply(model_graph *graph, graph_value *a, graph_value *b)
{
    return graph_fixed_rescale(graph, a, b, q31_number(graph, 0));
}

graph_value *q31_times(model_graph *graph, graph_value *x, int32_t raw)
{
    return q31_apply(graph, x, (fixed_factor){raw, 0});
}

graph_value *q31_apply(model_graph *graph, graph_value *x, fixed_factor factor)
{
    graph_value *multiplier = q31_number(graph, factor.multiplier);

    return graph_fixed_rescale(graph, x, multiplier, q31_number(graph, factor.shift));
}

graph_value *q31_scale(model_graph *graph, graph_value *x, double real)
{
    fixed_factor factor = fixed_factor_of(fabs(real));

    if (real < 0)
        factor.multiplier = -factor.multiplier;
    return q31_apply(graph, x, factor);
}

/* Counts the powers of two that x falls short of. */
graph_value *q31_leading_zeros(model_graph *graph, graph_value *x)
{
    int64_t powers[32];
    graph_value *last = GRAPH_INTEGERS(graph, -1);

    for (size_t i = 0; i < COUNT_OF(powers); i++)
        powers[i] = (int64_t)1 << i;
    x = graph_binary(graph, OP_UNSQUEEZE, x, last);
    x = graph_binary(graph, OP_LESS, x, graph_integers(graph, powers, COUNT_OF(powers)));
    return graph_reduce(graph, OP_REDUCE_SUM, graph_cast(graph, x, INGOT_I64), last, false);
}

/* For Q0 in [-1/4, 0): Taylor's series around -1/8. */
static graph_value *q31_exp_near_zero(model_graph *graph, graph_value *a)
{
    const int32_t at_centre = 1895147668;
    const int32_t third = 715827883;
    graph_value *x = q31_plus(graph, a, 1 << 28);
    graph_value *x2 = q31_multiply(graph, x, x);
    graph_value *x3 = q31_multiply(graph, x2, x);
    graph_value *x4 = q31_multiply(graph, x2, x2);
    graph_value *tail = q31_times(graph, q31_add(graph, q31_shift(graph, x4, -2), x3), third);

    tail = q31_add(graph, x, q31_shift(graph, q31_add(graph, tail, x2), -1));
    return q31_plus(graph, q31_times(graph, tail, at_centre), at_centre);
}

graph_value *q31_exp(model_graph *graph, graph_value *x, int integer_bits)
{
    /* exp(-1/4), exp(-1/2), exp(-1) and so on, one for each bit of the whole quarters */
    static const int32_t of_bit[] = {1672461947, 1302514674, 790015084, 290630308,
                                     39332535,   720401,     242};
    int64_t quarter = (int64_t)1 << (29 - integer_bits);
    graph_value *rest =
        q31_plus(graph, graph_with_number(graph, OP_BIT_AND, x, (double)quarter - 1), -quarter);
    graph_value *quarters = q31_subtract(graph, rest, x);
    graph_value *y = q31_exp_near_zero(graph, q31_shift(graph, rest, integer_bits));

    for (int i = 0; i < integer_bits + 2; i++) {
        graph_value *bit = graph_with_number(graph, OP_BIT_AND, quarters, (double)(quarter << i));
        y = q31_if_below(graph, bit, 1, y, q31_times(graph, y, of_bit[i]));
    }
    return q31_if_below(graph, x, 0, y, q31_number(graph, Q0_ONE));
}

/* 2 / (1 + a), from Q0 to Q2: three of Newton's steps from the line 48/17 - 32/17 d. */
static graph_value *q31_two_over_one_plus(model_graph *graph, graph_value *a)
{
    graph_value *d = q31_shift(graph, q31_plus(graph, a, Q0_ONE), -1);
    graph_value *x = q31_plus(graph, q31_times(graph, d, -1010580540), 1515870810);

    for (int step = 0; step < 3; step++) {
        graph_value *error = q31_from(graph, Q2_ONE, q31_multiply(graph, d, x));
        x = q31_add(graph, x, q31_shift(graph, q31_multiply(graph, x, error), 2));
    }
    return x;
}

static graph_value *q31_one_over_one_plus(model_graph *graph, graph_value *a)
{
    return q31_shift(graph, q31_two_over_one_plus(graph, a), 1);
}

static graph_value *q31_minus_magnitude(model_graph *graph, graph_value *x)
{
    return graph_unary(graph, OP_NEGATE, graph_unary(graph, OP_ABS, x));
}

graph_value *q31_logistic(model_graph *graph, graph_value *x)
{
    graph_value *y = q31_one_over_one_plus(graph, q31_exp(graph, q31_minus_magnitude(graph, x), 4));
    graph_value *mirrored = q31_from(graph, Q0_ONE, y);

    y = q31_if_below(graph, x, 1, q31_number(graph, Q0_HALF), y);
    return q31_if_below(graph, x, 0, mirrored, y);
}

/* The bits of x, read as Q5, are 2 x. */
graph_value *q31_tanh(model_graph *graph, graph_value *x)
{
    graph_value *y = q31_two_over_one_plus(graph, q31_exp(graph, q31_minus_magnitude(graph, x), 5));

    y = q31_shift(graph, q31_plus(graph, y, -Q2_ONE), 2);
    return graph_binary(graph, OP_MULTIPLY, y, graph_sign(graph, x));
}

/* log(r / c), from Q0 to Q6, for r near c = 2^(-1/4): a rational function. */
static graph_value *q31_log_near_centre(model_graph *graph, graph_value *r)
{
    const int32_t centre = 1805811301;
    graph_value *p = q31_shift(graph, q31_plus(graph, r, centre), -1);
    graph_value *q = graph_with_number(graph, OP_MULTIPLY, q31_plus(graph, r, -centre), 2);
    graph_value *q2 = q31_multiply(graph, q, q);
    graph_value *above = q31_times(graph, q31_multiply(graph, q, q2), 117049297);
    graph_value *below = q31_add(graph, q, q31_times(graph, q2, 127690142));

    above = q31_shift(graph, q31_add(graph, above, q31_multiply(graph, q, r)), -6);
    below = q31_multiply(graph, p, q31_plus(graph, below, 1057819769));
    below = q31_add(graph, below, q31_times(graph, q, 638450708));
    return q31_multiply(graph, above, q31_one_over_one_plus(graph, below));
}

/* A split of x into r / c * 2^power, where r is Q0 and the power Q6. */
typedef struct {
    graph_value *r;
    graph_value *power;
} log_split;

static log_split q31_split_for_log(model_graph *graph, graph_value *x, graph_value *guide,
                                   int quarters)
{
    graph_value *headroom = q31_plus(graph, q31_leading_zeros(graph, guide), -1);
    graph_value *r = q31_saturate(graph, graph_binary(graph, OP_SHIFT_LEFT, x, headroom), 32);
    graph_value *power = q31_shift(graph, q31_from(graph, 12, headroom), 25);

    return (log_split){r, q31_plus(graph, power, (int64_t)quarters * (1 << 23))};
}

/* Of two splits half a power apart, one has its r near the centre. */
graph_value *q31_log(model_graph *graph, graph_value *x)
{
    const int32_t log_of_two = 1488522236;
    log_split a = q31_split_for_log(graph, x, x, -3);
    log_split b = q31_split_for_log(graph, x, q31_times(graph, x, Q0_ROOT_OF_HALF), -1);

    a.r = q31_shift(graph, q31_times(graph, a.r, Q0_ROOT_OF_HALF), 1);

    graph_value *whole =
        q31_times(graph, graph_binary(graph, OP_MAXIMUM, a.power, b.power), log_of_two);
    graph_value *rest = q31_log_near_centre(graph, graph_binary(graph, OP_MINIMUM, a.r, b.r));
    return q31_shift(graph, q31_add(graph, whole, rest), 1);
}

q31_factors q31_reciprocal(model_graph *graph, graph_value *x)
{
    graph_value *zeros = q31_leading_zeros(graph, x);
    graph_value *fraction =
        q31_plus(graph, graph_binary(graph, OP_SHIFT_LEFT, x, zeros), INT32_MIN);
    graph_value *multiplier = q31_one_over_one_plus(graph, fraction);

    return (q31_factors){multiplier, q31_plus(graph, zeros, -31)};
}

/* Five of Newton's steps from 1, in Q3, after powers of 4 have brought x into [2^27, 2^29). */
q31_factors q31_inverse_root(model_graph *graph, graph_value *x)
{
    graph_value *headroom = q31_plus(graph, q31_leading_zeros(graph, x), -1);
    graph_value *pairs = graph_with_number(graph, OP_DIVIDE, headroom, 2);
    graph_value *a = graph_binary(graph, OP_SHIFT_LEFT, x, q31_add(graph, pairs, pairs));
    graph_value *half_a = q31_shift(graph, graph_with_number(graph, OP_DIVIDE, a, 8), -1);
    graph_value *y = q31_number(graph, Q3_ONE);

    for (int step = 0; step < 5; step++) {
        graph_value *cube = q31_shift(graph, q31_multiply(graph, q31_multiply(graph, y, y), y), 6);
        graph_value *excess = q31_multiply(graph, half_a, cube);
        y = q31_shift(graph, q31_subtract(graph, q31_times(graph, y, Q3_ONE / 2 * 3), excess), 3);
    }

    graph_value *shift = q31_plus(graph, pairs, -12);
    y = q31_times(graph, y, Q0_ROOT_OF_HALF);
    y = graph_binary(graph, OP_SHIFT_LEFT, y, graph_clip(graph, shift, 0, INFINITY));
    y = q31_if_below(graph, x, 2, q31_number(graph, Q0_ONE), y);
    return (q31_factors){y, graph_clip(graph, shift, -INFINITY, 0)};
}
