/* Elementwise functions that are too rare or too simple to have kernels. */
#include <math.h>

#include "runtime/ops/core/operator.h"

typedef void unary_loop(const void *x, void *y, size_t first, size_t end);

typedef struct {
    unary_loop *f32;
    unary_loop *f64;
    unary_loop *i64; /* or NULL */
} unary_loops;

static ingot_status unary_prepare(op_context *op)
{
    const unary_loops *loops = op->definition->detail;
    const tensor *x = op_required(op, 0);

    TRY(op_expect_types(op, x, loops->i64 ? NUMBER_TYPES : FLOAT_TYPES));
    return op_output_like(op, 0, x);
}

static void unary_share(const work_share *share)
{
    const unary_loops *loops = share->op->definition->detail;
    const tensor *x = op_required(share->op, 0);
    unary_loop *loop = x->type == INGOT_F32   ? loops->f32
                       : x->type == INGOT_F64 ? loops->f64
                                              : loops->i64;

    loop(x->data, op_output(share->op, 0)->data, share->first, share->end);
}

static ingot_status unary_run(op_context *op)
{
    op_parallel(op, unary_share, NULL, op_output(op, 0)->count, 8);
    return INGOT_OK;
}

#define UNARY_LOOP(name, type, expression)                                      \
    static void name(const void *input, void *output, size_t first, size_t end) \
    {                                                                           \
        for (size_t i = first; HAS_ELEMENTS(type) && i < end; i++) {            \
            type x = ((const type *)input)[i];                                  \
            ((type *)output)[i] = (expression);                                 \
        }                                                                       \
    }

#define UNARY_OPERATOR(name, of_float, of_double, integer_loop) \
    UNARY_LOOP(name##_f32, float, of_float)                     \
    UNARY_LOOP(name##_f64, double, of_double)                   \
    const op_definition op_##name##_definition = {              \
        unary_prepare, unary_run, OP_IN_PLACE,                  \
        &(const unary_loops){name##_f32, name##_f64, integer_loop}}

UNARY_LOOP(negate_i64, uint64_t, 0 - x)
UNARY_LOOP(abs_i64, uint64_t, x >> 63 ? 0 - x : x)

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
UNARY_OPERATOR(softplus, (x > 0 ? x : 0) + log1pf(expf(-fabsf(x))),
               (x > 0 ? x : 0) + log1p(exp(-fabs(x))), NULL);
