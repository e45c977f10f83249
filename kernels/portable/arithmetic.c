#include "kernels/portable/portable.h"

#include <math.h>

static float combine(arithmetic_kind kind, float a, float b)
{
    switch (kind) {
    case ARITHMETIC_ADD:
        return a + b;
    case ARITHMETIC_SUBTRACT:
        return a - b;
    case ARITHMETIC_MULTIPLY:
        return a * b;
    case ARITHMETIC_DIVIDE:
        return a / b;
    case ARITHMETIC_MINIMUM:
        return a < b || isnan(a) ? a : b;
    case ARITHMETIC_PRELU:
        return a < 0 ? a * b : a;
    default:
        return a > b || isnan(a) ? a : b;
    }
}

void portable_arithmetic_f32(arithmetic_kind kind, operand_f32 a, operand_f32 b, float *y,
                             size_t count)
{
    for (size_t i = 0; i < count; i++)
        y[i] = combine(kind, a.data[a.repeats ? 0 : i], b.data[b.repeats ? 0 : i]);
}

void portable_clip_f32(float low, float high, const float *x, float *y, size_t count)
{
    for (size_t i = 0; i < count; i++)
        y[i] = clamp_f32(x[i], low, high);
}

void portable_reduce_f32(arithmetic_kind kind, const reduce_block *block, float *y)
{
    for (size_t i = 0; i < block->count; i++) {
        const float *x = (const float *)block->x + i * block->stride;
        if (kind == ARITHMETIC_ADD && block->term_stride == 1) {
            y[i] = portable_sum_f32(x, block->terms);
            continue;
        }

        float total = kind == ARITHMETIC_ADD ? 0 + x[0] : x[0]; /* a sum is never -0 */
        for (size_t term = 1; term < block->terms; term++)
            total = combine(kind, total, x[term * block->term_stride]);
        y[i] = total;
    }
}
