/* Kernels that reduce a row. */
#include "kernels/avx2/vector.h"

#if KERNELS_AVX2

enum { SUM_BLOCK = 1024 }; /* longer sums go on in double */

AVX2_INLINE float add_lanes(__m256 x)
{
    __m128 half = _mm_add_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1));

    half = _mm_add_ps(half, _mm_movehl_ps(half, half));
    return _mm_cvtss_f32(_mm_add_ss(half, _mm_movehdup_ps(half)));
}

/* The largest lane, in every lane. */
AVX2_INLINE __m256 largest_lane(__m256 x)
{
    x = _mm256_max_ps(x, _mm256_permute2f128_ps(x, x, 1));
    x = _mm256_max_ps(x, _mm256_permute_ps(x, 0x4e));
    return _mm256_max_ps(x, _mm256_permute_ps(x, 0xb1));
}

/* Like load_some, with `filler` in the other lanes. */
AVX2_INLINE __m256 load_filled(const float *x, size_t left, __m256 filler)
{
    if (left >= LANES)
        return _mm256_loadu_ps(x);
    return _mm256_blendv_ps(filler, load_some(x, left), _mm256_castsi256_ps(first_lanes(left)));
}

AVX2_INLINE __m256 add_term(__m256 sum, __m256 x, __m256 center, bool squared)
{
    __m256 offset = _mm256_sub_ps(x, center);

    return squared ? _mm256_fmadd_ps(offset, offset, sum) : _mm256_add_ps(x, sum);
}

/* The sum of x, for a center of 0, or of (x - center) squared. */
AVX2_INLINE float sum_terms(const float *x, size_t count, __m256 center, bool squared)
{
    double total = 0;

    for (size_t i = 0; i < count;) {
        size_t end = count - i < SUM_BLOCK ? count : i + SUM_BLOCK;
        __m256 even = _mm256_setzero_ps();
        __m256 odd = even;
        for (; end - i >= 2 * LANES; i += 2 * LANES) {
            even = add_term(even, _mm256_loadu_ps(x + i), center, squared);
            odd = add_term(odd, _mm256_loadu_ps(x + i + LANES), center, squared);
        }
        for (; i < end; i += LANES)
            even = add_term(even, load_filled(x + i, end - i, center), center, squared);
        total += add_lanes(_mm256_add_ps(even, odd));
    }
    return (float)total;
}

AVX2 float avx2_sum_f32(const float *x, size_t count)
{
    return sum_terms(x, count, splat(0), false);
}

AVX2 void avx2_softmax_f32(const float *x, float *y, size_t count)
{
    __m256 largest = splat(-INFINITY);

    for (size_t i = 0; i < count; i += LANES)
        largest = _mm256_max_ps(load_filled(x + i, count - i, largest), largest);
    largest = largest_lane(largest);
    for (size_t i = 0; i < count; i += LANES)
        store_some(y + i, exp_vector(_mm256_sub_ps(load_some(x + i, count - i), largest)),
                   count - i);

    __m256 scale = splat(1 / avx2_sum_f32(y, count));
    for (size_t i = 0; i < count; i += LANES)
        store_some(y + i, _mm256_mul_ps(load_some(y + i, count - i), scale), count - i);
}

AVX2 void avx2_layer_norm_f32(const norm_parameters *norm, const float *x, float *y, size_t count)
{
    const float *scales = norm->scale;
    const float *biases = norm->bias;
    __m256 mean = splat(avx2_sum_f32(x, count) / (float)count);
    float variance = sum_terms(x, count, mean, true) / (float)count;
    __m256 inverse = splat(1 / sqrtf(variance + norm->epsilon));

    for (size_t i = 0; i < count; i += LANES) {
        size_t left = count - i;
        __m256 normal = _mm256_mul_ps(_mm256_sub_ps(load_some(x + i, left), mean), inverse);
        __m256 scale = scales ? load_some(scales + i, left) : splat(1);
        __m256 bias = biases ? load_some(biases + i, left) : splat(0);
        store_some(y + i, _mm256_fmadd_ps(normal, scale, bias), left);
    }
}

#endif
