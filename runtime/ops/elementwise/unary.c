/* Elementwise functions that are too rare or too simple to have kernels. */
#include <math.h>

#include "runtime/ops/elementwise/rows.h"

#define UNARY_OPERATOR(name, of_float, of_double, integer_row) \
    UNARY_ROW(name##_f32, float, float, of_float)              \
    UNARY_ROW(name##_f64, double, double, of_double)           \
    ELEMENTWISE_OPERATOR(name, name##_f32, name##_f64, integer_row, .cost = 8)

UNARY_ROW(negate_i64, uint64_t, uint64_t, 0 - x)
UNARY_ROW(abs_i64, uint64_t, uint64_t, x >> 63 ? 0 - x : x)

UNARY_OPERATOR(negate, -x, -x, negate_i64);
UNARY_OPERATOR(abs, fabsf(x), fabs(x), abs_i64);
UNARY_OPERATOR(sqrt, sqrtf(x), sqrt(x), NULL);
UNARY_OPERATOR(log, logf(x), log(x), NULL);
UNARY_OPERATOR(floor, floorf(x), floor(x), NULL);
UNARY_OPERATOR(ceil, ceilf(x), ceil(x), NULL);
UNARY_OPERATOR(round, rintf(x), rint(x), NULL);
UNARY_OPERATOR(sin, sinf(x), sin(x), NULL);
UNARY_OPERATOR(cos, cosf(x), cos(x), NULL);
UNARY_OPERATOR(tan, tanf(x), tan(x), NULL);
UNARY_OPERATOR(asin, asinf(x), asin(x), NULL);
UNARY_OPERATOR(acos, acosf(x), acos(x), NULL);
UNARY_OPERATOR(atan, atanf(x), atan(x), NULL);
UNARY_OPERATOR(sinh, sinhf(x), sinh(x), NULL);
UNARY_OPERATOR(cosh, coshf(x), cosh(x), NULL);
UNARY_OPERATOR(asinh, asinhf(x), asinh(x), NULL);
UNARY_OPERATOR(acosh, acoshf(x), acosh(x), NULL);
UNARY_OPERATOR(atanh, atanhf(x), atanh(x), NULL);
