/* Conversions between int8, i32 accumulators and floats. The portable kernels do the tails. */
#include "kernels/avx2/vector.h"
#include "kernels/portable/portable.h"

#if KERNELS_AVX2

VECTOR_TARGET void avx2_multiply_add_i16(const int16_t *a, const int16_t *b, int32_t *sums,
                                         size_t count)
{
    size_t i = 0;

    for (; i + LANES <= count; i += LANES) {
        __m256i products = _mm256_madd_epi16(_mm256_cvtepu16_epi32(load_16_bytes(a + i)),
                                             _mm256_cvtepu16_epi32(load_16_bytes(b + i)));
        void *at = sums + i;
        _mm256_storeu_si256(at, _mm256_add_epi32(_mm256_loadu_si256(at), products));
    }
    portable_multiply_add_i16(a + i, b + i, sums + i, count - i);
}

VECTOR_TARGET void avx2_widen_8(const quantization *parameters, const void *x, int16_t *y,
                                size_t count)
{
    const uint8_t *bytes = x;
    __m256i zero = _mm256_set1_epi16((int16_t)parameters->zero);
    size_t i = 0;

    for (; i + 2 * LANES <= count; i += 2 * LANES) {
        __m128i some = load_16_bytes(bytes + i);
        __m256i wide =
            parameters->is_signed ? _mm256_cvtepi8_epi16(some) : _mm256_cvtepu8_epi16(some);
        _mm256_storeu_si256((void *)(y + i), _mm256_sub_epi16(wide, zero));
    }
    portable_widen_8(parameters, bytes + i, y + i, count - i);
}

VECTOR_INLINE void rescale_vector_at(rescaled_row row, size_t i, size_t left)
{
    __m256i sums =
        _mm256_add_epi32(_mm256_castps_si256(load_some((const void *)(row.sums + i), left)),
                         _mm256_castps_si256(load_some((const void *)(row.offsets + i), left)));
    vector scales = multiply(splat(row.factor), load_some(row.scales + i, left));
    vector y = add(multiply(_mm256_cvtepi32_ps(sums), scales), load_some(row.bias + i, left));

    store_some(row.y + i, row.residual ? add(y, load_some(row.residual + i, left)) : y, left);
}

VECTOR_TARGET void avx2_rescale_i32(const rescaled_row *row)
{
    rescaled_row own = *row; /* which no store can change */
    size_t i = 0;

    for (; i + LANES <= own.count; i += LANES)
        rescale_vector_at(own, i, LANES);
    if (i < own.count)
        rescale_vector_at(own, i, own.count - i);
}

VECTOR_TARGET void avx2_bounds_f32(const float *x, size_t count, float bounds[2])
{
    vector low[] = {splat(bounds[0]), splat(bounds[0])};
    vector high[] = {splat(bounds[1]), splat(bounds[1])};
    size_t i = 0;

    for (; i + 2 * LANES <= count; i += 2 * LANES) {
        UNROLL
        for (size_t j = 0; j < 2; j++) {
            low[j] = lesser(load(x + i + j * LANES), low[j]);
            high[j] = greater(load(x + i + j * LANES), high[j]);
        }
    }
    bounds[0] = -_mm256_cvtss_f32(largest_lane(negate(lesser(low[0], low[1]))));
    bounds[1] = _mm256_cvtss_f32(largest_lane(greater(high[0], high[1])));
    portable_bounds_f32(x + i, count - i, bounds);
}

/* Sixteen quantized values, from two vectors of round(x / scale). */
VECTOR_INLINE __m128i narrow_quantized(const __m256i scaled[2], __m256i zero, bool is_signed)
{
    __m256i words = _mm256_add_epi16(zero, _mm256_packs_epi32(scaled[0], scaled[1]));
    __m128i first = _mm256_castsi256_si128(words);
    __m128i second = _mm256_extracti128_si256(words, 1);

    return _mm_shuffle_epi32(
        is_signed ? _mm_packs_epi16(first, second) : _mm_packus_epi16(first, second), 0xd8);
}

VECTOR_TARGET void avx2_quantize_8(const quantization *parameters, const float *x, void *y,
                                   size_t count)
{
    uint8_t *bytes = y;
    vector scale = splat(parameters->scale);
    vector low = splat((float)((parameters->is_signed ? INT8_MIN : 0) - parameters->zero));
    vector high = add(low, splat(UINT8_MAX));
    __m256i zero = _mm256_set1_epi16((int16_t)parameters->zero);
    bool is_signed = parameters->is_signed;
    size_t i = 0;

    for (size_t end = parameters->ties_away ? 0 : count; i + 2 * LANES <= end; i += 2 * LANES) {
        __m256i scaled[2];
        UNROLL
        for (size_t j = 0; j < 2; j++)
            scaled[j] = _mm256_cvtps_epi32(
                lesser(greater(divide(load(x + i + j * LANES), scale), low), high));
        _mm_storeu_si128((void *)(bytes + i), narrow_quantized(scaled, zero, is_signed));
    }
    portable_quantize_8(parameters, x + i, bytes + i, count - i);
}

VECTOR_TARGET void avx2_dequantize_8(const quantization *parameters, const void *x, float *y,
                                     size_t count)
{
    const uint8_t *bytes = x;
    __m256 scale = splat(parameters->scale);
    __m256i zero = _mm256_set1_epi32(parameters->zero);
    size_t i = 0;

    for (; i + LANES <= count; i += LANES) {
        __m128i some = _mm_loadu_si64(bytes + i);
        __m256i wide =
            parameters->is_signed ? _mm256_cvtepi8_epi32(some) : _mm256_cvtepu8_epi32(some);
        _mm256_storeu_ps(y + i,
                         _mm256_mul_ps(_mm256_cvtepi32_ps(_mm256_sub_epi32(wide, zero)), scale));
    }
    portable_dequantize_8(parameters, bytes + i, y + i, count - i);
}

#endif
