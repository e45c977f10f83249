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
