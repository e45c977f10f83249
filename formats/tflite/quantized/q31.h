/* The fixed-point arithmetic of TensorFlow Lite Micro, spelled in operators on i64.
 *
 * The values hold 32-bit numbers. Qm is such a number with m integer bits and 31 - m bits of
 * fraction. Small constants are computed as they are added, so the same expressions fill tables. */
#ifndef INGOT_TFLITE_Q31_H
#define INGOT_TFLITE_Q31_H

#include "formats/graph/composites/fixed.h"
#include "formats/graph/expressions.h"

/* A fixed_factor for each element. */
typedef struct {
    graph_value *multiplier;
    graph_value *shift;
} q31_factors;

graph_value *q31_number(model_graph *graph, int64_t number);
graph_value *q31_add(model_graph *graph, graph_value *a, graph_value *b);
graph_value *q31_subtract(model_graph *graph, graph_value *a, graph_value *b);
graph_value *q31_plus(model_graph *graph, graph_value *x, int64_t number);

/* x < limit ? below : otherwise */
graph_value *q31_if_below(model_graph *graph, graph_value *x, int64_t limit, graph_value *below,
                          graph_value *otherwise);

/* Clamps to the range of a signed integer of so many bits. */
graph_value *q31_saturate(model_graph *graph, graph_value *x, int bits);

/* The nearest integer to x / divisor, for a positive divisor. Ties go away from zero. */
graph_value *q31_divide(model_graph *graph, graph_value *x, graph_value *divisor);

/* x * 2^exponent, which saturates, or rounds like q31_divide. The exponent is in [-31, 31]. */
graph_value *q31_shift(model_graph *graph, graph_value *x, int exponent);

/* x / 2^count, with ties up. The count is in [0, 31], and x may have 48 bits. */
graph_value *q31_shift_down(model_graph *graph, graph_value *x, int count);

/* Qm times the bits of a Qn, as Q(m + n). */
graph_value *q31_times(model_graph *graph, graph_value *x, int32_t raw);

/* x times a factor; or times a real number of either sign, as the nearest factor. */
graph_value *q31_apply(model_graph *graph, graph_value *x, fixed_factor factor);
graph_value *q31_scale(model_graph *graph, graph_value *x, double real);

/* Of 32 bits, for x that is not negative. The rank of x is below INGOT_MAX_RANK. */
graph_value *q31_leading_zeros(model_graph *graph, graph_value *x);

/* From Q4 or Q5 that is not positive, to Q0. */
graph_value *q31_exp(model_graph *graph, graph_value *x, int integer_bits);

/* From Q4 to Q0. */
graph_value *q31_logistic(model_graph *graph, graph_value *x);
graph_value *q31_tanh(model_graph *graph, graph_value *x);

/* From Q12 of at least 1, to Q5. */
graph_value *q31_log(model_graph *graph, graph_value *x);

/* 1 / x and 1 / sqrt(x), for positive integers. The second takes 0 for 1. */
q31_factors q31_reciprocal(model_graph *graph, graph_value *x);
q31_factors q31_inverse_root(model_graph *graph, graph_value *x);

#endif
