#include "kernels/avx2/vector.h"

#if KERNELS_AVX2

AVX2_INLINE __m256 combine_vectors(arithmetic_kind kind, __m256 a, __m256 b)
{
    __m256 a_is_nan = _mm256_cmp_ps(a, a, _CMP_UNORD_Q);

    switch (kind) {
    case ARITHMETIC_ADD:
        return _mm256_add_ps(a, b);
    case ARITHMETIC_SUBTRACT:
        return _mm256_sub_ps(a, b);
    case ARITHMETIC_MULTIPLY:
        return _mm256_mul_ps(a, b);
    case ARITHMETIC_DIVIDE:
        return _mm256_div_ps(a, b);
    case ARITHMETIC_MINIMUM:
        return _mm256_blendv_ps(_mm256_min_ps(a, b), a, a_is_nan);
    default:
        return _mm256_blendv_ps(_mm256_max_ps(a, b), a, a_is_nan);
    }
}

AVX2_INLINE __m256 load_operand(operand_f32 operand, size_t at, size_t left)
{
    return operand.repeats ? splat(*operand.data) : load_some(operand.data + at, left);
}

AVX2_INLINE void combine_all(arithmetic_kind kind, operand_f32 a, operand_f32 b, float *y,
                             size_t count)
{
    size_t i = 0;

    for (; count - i >= LANES; i += LANES)
        _mm256_storeu_ps(
            y + i, combine_vectors(kind, load_operand(a, i, LANES), load_operand(b, i, LANES)));

    size_t left = count - i;
    if (left)
        store_some(y + i, combine_vectors(kind, load_operand(a, i, left), load_operand(b, i, left)),
                   left);
}

AVX2 void avx2_arithmetic_f32(arithmetic_kind kind, operand_f32 a, operand_f32 b, float *y,
                              size_t count)
{
    /* Unrolled, this is a switch with a loop of its own for each kind. */
    UNROLL
    for (int each = 0; each < ARITHMETIC_COUNT; each++)
        if (kind == (arithmetic_kind)each)
            combine_all((arithmetic_kind)each, a, b, y, count);
}

AVX2 void avx2_clip_f32(float low, float high, const float *x, float *y, size_t count)
{
    for (size_t i = 0; i < count; i += LANES)
        store_some(y + i, clamp_vector(load_some(x + i, count - i), splat(low), splat(high)),
                   count - i);
}

#endif
