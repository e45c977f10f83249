/* What is left over after whole vectors goes to the portable kernels. */
#include "kernels/avx2/fixed_vector.h"
#include "kernels/portable/portable.h"

#if KERNELS_AVX2

#define VECTOR_BYTES (4 * LANES)

VECTOR_INLINE lane_factors splat_factor(int32_t multiplier, int32_t shift)
{
    return lane_factors_of(_mm256_set1_epi32(multiplier), _mm256_set1_epi32(shift));
}

VECTOR_INLINE __m256i operand_vector(const fixed_operand *x, size_t i)
{
    __m128i bytes = x->stride ? _mm_loadu_si64(x->data + i) : _mm_set1_epi8(*x->data);

    return _mm256_sub_epi32(_mm256_cvtepi8_epi32(bytes), _mm256_set1_epi32(x->zero));
}

/* Returns the pairs that it leaves. */
VECTOR_INLINE fixed_pairs combine_vectors(fixed_pairs pairs, bool multiplies)
{
    lane_factors a_factor = splat_factor(pairs.a.multiplier, pairs.a.shift);
    lane_factors b_factor = splat_factor(pairs.b.multiplier, pairs.b.shift);
    lane_factors y_factor = splat_factor(pairs.multiplier, pairs.shift);
    __m256i b_sign = _mm256_set1_epi32(pairs.subtracts ? -1 : 1);

    a_factor.left = _mm256_add_epi32(a_factor.left, _mm256_set1_epi32(ADDEND_BITS));
    b_factor.left = _mm256_add_epi32(b_factor.left, _mm256_set1_epi32(ADDEND_BITS));
    for (; pairs.count >= VECTOR_BYTES; pairs.count -= VECTOR_BYTES) {
        __m256i y[4];

        UNROLL
        for (size_t i = 0; i < 4; i++) {
            __m256i a = operand_vector(&pairs.a, i * LANES);
            __m256i b = operand_vector(&pairs.b, i * LANES);
            if (multiplies)
                y[i] = _mm256_mullo_epi32(a, b);
            else
                y[i] = _mm256_add_epi32(rescale_vector(a, &a_factor),
                                        _mm256_sign_epi32(rescale_vector(b, &b_factor), b_sign));
            y[i] = rescale_vector(y[i], &y_factor);
        }
        _mm256_storeu_si256((void *)pairs.y, bytes_of_vectors(y, pairs.range));
        pairs.a.data += pairs.a.stride * VECTOR_BYTES;
        pairs.b.data += pairs.b.stride * VECTOR_BYTES;
        pairs.y += VECTOR_BYTES;
    }
    return pairs;
}

VECTOR_TARGET void avx2_fixed_add(const fixed_pairs *pairs)
{
    fixed_pairs rest = combine_vectors(*pairs, false);

    portable_fixed_add(&rest);
}

VECTOR_TARGET void avx2_fixed_multiply(const fixed_pairs *pairs)
{
    fixed_pairs rest = combine_vectors(*pairs, true);

    portable_fixed_multiply(&rest);
}

#endif
