/* What the AVX2 kernels share: partial loads and stores, and arithmetic on eight floats. */
#ifndef INGOT_AVX2_VECTOR_H
#define INGOT_AVX2_VECTOR_H

#include "kernels/avx2/avx2.h"

#if KERNELS_AVX2

#include <immintrin.h>
#include <math.h>

#define AVX2 __attribute__((target("avx2,fma")))

/* Such a function is a template: its callers pass constants, and each gets its own loop. */
#define AVX2_INLINE static inline __attribute__((always_inline, target("avx2,fma")))

#define LANES ((size_t)8)

AVX2_INLINE __m256 splat(float x)
{
    return _mm256_set1_ps(x);
}

AVX2_INLINE __m128i load_16_bytes(const void *x)
{
    return _mm_loadu_si128(x);
}

/* All ones in the first `count` lanes, for a count up to LANES. */
AVX2_INLINE __m256i first_lanes(size_t count)
{
    return _mm256_cmpgt_epi32(_mm256_set1_epi32((int)count),
                              _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

/* Loads as many of the `left` floats as fit, and zero for the other lanes. */
AVX2_INLINE __m256 load_some(const float *x, size_t left)
{
    return left >= LANES ? _mm256_loadu_ps(x) : _mm256_maskload_ps(x, first_lanes(left));
}

AVX2_INLINE void store_some(float *y, __m256 value, size_t left)
{
    if (left >= LANES)
        _mm256_storeu_ps(y, value);
    else
        _mm256_maskstore_ps(y, first_lanes(left), value);
}

/* The operands are in the order that keeps a NaN. */
AVX2_INLINE __m256 clamp_vector(__m256 x, __m256 low, __m256 high)
{
    return _mm256_min_ps(high, _mm256_max_ps(low, x));
}

/* The coefficients go from the highest power down. */
AVX2_INLINE __m256 polynomial(__m256 x, const float *coefficients, int count)
{
    __m256 sum = splat(coefficients[0]);

    UNROLL
    for (int i = 1; i < count; i++)
        sum = _mm256_fmadd_ps(sum, x, splat(coefficients[i]));
    return sum;
}

/* exp(x) = 2^n exp(r), with a minimax fit for |r| <= ln(2)/2 (relative error 3e-9). Results below
 * about 1e-38 are zero. */
AVX2_INLINE __m256 exp_vector(__m256 x)
{
    /* The fit is doubled and the scale halved, so that n = 128 still has an exponent. */
    static const float twice_fit[] = {
        2.762922464e-3f, 1.673741961e-2f, 8.333677474e-2f, 3.333304138e-1f, 9.999998690e-1f, 2, 2};
    /* Adding this rounds to an integer, and leaves n + 126 in the low bits. */
    const __m256 shifter = splat(0x1.8p23f + 126);

    x = clamp_vector(x, splat(-87.5f), splat(89));
    __m256 shifted = _mm256_fmadd_ps(x, splat(1.44269504f), shifter);
    __m256 n = _mm256_sub_ps(shifted, shifter);
    __m256 r = _mm256_fnmadd_ps(n, splat(0.693359375f), x);
    r = _mm256_fnmadd_ps(n, splat(-2.12194440e-4f), r);
    __m256 half_scale = _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_castps_si256(shifted), 23));
    return _mm256_mul_ps(polynomial(r, twice_fit, 7), half_scale);
}

#endif
#endif
