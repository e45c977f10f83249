#include "kernels/fixed.h"
#include "kernels/portable/portable.h"

static int32_t operand_at(const fixed_operand *x, size_t i)
{
    return x->data[i * x->stride] - x->zero;
}

static uint32_t addend_at(const fixed_operand *x, size_t i)
{
    return (uint32_t)fixed_rescale(operand_at(x, i) * (1 << ADDEND_BITS), x->multiplier, x->shift);
}

static void store_result(const fixed_pairs *pairs, size_t i, int32_t result)
{
    pairs->y[i] =
        fixed_to_int8(fixed_rescale(result, pairs->multiplier, pairs->shift), &pairs->range);
}

void portable_fixed_add(const fixed_pairs *pairs)
{
    for (size_t i = 0; i < pairs->count; i++) {
        uint32_t a = addend_at(&pairs->a, i);
        uint32_t b = addend_at(&pairs->b, i);
        store_result(pairs, i, (int32_t)(pairs->subtracts ? a - b : a + b));
    }
}

void portable_fixed_multiply(const fixed_pairs *pairs)
{
    for (size_t i = 0; i < pairs->count; i++)
        store_result(pairs, i, operand_at(&pairs->a, i) * operand_at(&pairs->b, i));
}
