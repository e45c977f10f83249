/* Requantizes a layer's accumulators to int8. */
#include <string.h>

#include "kernels/avx2/fixed_vector.h"

#if KERNELS_AVX2

/* Where negative results are clamped away, it does not matter how they round, so one addition
 * serves both roundings. And where every factor shifts right, a product's upper half is enough. */
typedef struct {
    __m256i multipliers[2]; /* of the even lanes, and of the odd ones */
    __m256i nudges[2];
    __m256i right; /* in the order of upper_halves */
} rectifying_factors;

/* Of each four lanes, this leaves the middle two exchanged. */
VECTOR_INLINE __m256i upper_halves(__m256i even, __m256i odd)
{
    return _mm256_castps_si256(
        _mm256_shuffle_ps(_mm256_castsi256_ps(even), _mm256_castsi256_ps(odd), 0xdd));
}

VECTOR_INLINE rectifying_factors rectifying_factors_of(const lane_factors *factors)
{
    __m256i half = _mm256_sub_epi32(factors->mask, _mm256_srli_epi32(factors->mask, 1));
    __m256i first_nudge = _mm256_set1_epi64x(1 << 30);
    __m256i even_half = _mm256_srli_epi64(_mm256_slli_epi64(half, 32), 1);
    __m256i odd_half = _mm256_slli_epi64(_mm256_srli_epi64(half, 32), 31);

    return (rectifying_factors){
        {factors->multiplier, odd_lanes(factors->multiplier)},
        {_mm256_add_epi64(first_nudge, even_half), _mm256_add_epi64(first_nudge, odd_half)},
        _mm256_shuffle_epi32(_mm256_sub_epi32(factors->right, _mm256_set1_epi32(1)), 0xd8)};
}

VECTOR_INLINE __m256i rectify_vector(__m256i x, const rectifying_factors *factors)
{
    __m256i even = _mm256_mul_epi32(x, factors->multipliers[0]);
    __m256i odd = _mm256_mul_epi32(odd_lanes(x), factors->multipliers[1]);

    even = _mm256_add_epi64(even, factors->nudges[0]);
    odd = _mm256_add_epi64(odd, factors->nudges[1]);
    return _mm256_srav_epi32(upper_halves(even, odd), factors->right);
}

/* Those of one half of a panel. */
VECTOR_INLINE lane_factors load_factors(const fixed_channels *channels, const panel_output *output,
                                        size_t half)
{
    const int32_t *pairs = channels->factors + output->first * channels->factor_stride;
    __m256i order = _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7);

    if (!channels->factor_stride)
        return lane_factors_of(_mm256_set1_epi32(pairs[0]), _mm256_set1_epi32(pairs[1]));

    __m256i first = load_words(pairs, 2 * half * LANES, 2 * output->width);
    __m256i second = load_words(pairs, (2 * half + 1) * LANES, 2 * output->width);
    first = _mm256_permutevar8x32_epi32(first, order);
    second = _mm256_permutevar8x32_epi32(second, order);
    return lane_factors_of(_mm256_permute2x128_si256(first, second, 0x20),
                           _mm256_permute2x128_si256(first, second, 0x31));
}

VECTOR_INLINE void store_channels(int8_t *y, __m128i bytes, size_t width)
{
    int8_t all[PANEL_WIDTH];

    if (width == PANEL_WIDTH) {
        _mm_storeu_si128((void *)y, bytes);
    } else if (width == LANES) {
        _mm_storeu_si64(y, bytes);
    } else {
        _mm_storeu_si128((void *)all, bytes);
        memcpy(y, all, width);
    }
}

VECTOR_INLINE void rectify_pixels(const panel_sums *one, const panel_sums *other,
                                  const rectifying_factors factors[2], fixed_range range, int8_t *y,
                                  size_t stride)
{
    __m256i x[] = {rectify_vector(one->halves[0], &factors[0]),
                   rectify_vector(one->halves[1], &factors[1]),
                   rectify_vector(other->halves[0], &factors[0]),
                   rectify_vector(other->halves[1], &factors[1])};
    __m128i order = _mm_setr_epi8(0, 2, 1, 3, 4, 6, 5, 7, 8, 10, 9, 11, 12, 14, 13, 15);
    __m256i bytes = _mm256_shuffle_epi8(bytes_by_halves(x, range), _mm256_set_m128i(order, order));
    __m128i first = _mm256_castsi256_si128(bytes);
    __m128i last = _mm256_extracti128_si256(bytes, 1);

    store_channels(y, _mm_unpacklo_epi32(first, last), PANEL_WIDTH);
    store_channels(y + stride, _mm_unpackhi_epi32(first, last), PANEL_WIDTH);
}

VECTOR_INLINE void rectify_panel(const panel_sums *sums, panel_output output, fixed_range range,
                                 const lane_factors factors[2])
{
    rectifying_factors own[] = {rectifying_factors_of(&factors[0]),
                                rectifying_factors_of(&factors[1])};
    size_t pixel = 0;

    for (; pixel + 1 < output.count; pixel += 2)
        rectify_pixels(&sums[pixel], &sums[pixel + 1], own, range, output.y + pixel * output.stride,
                       output.stride);
    if (pixel < output.count)
        rectify_pixels(&sums[pixel], &sums[pixel], own, range, output.y + pixel * output.stride, 0);
}

/* Two pixels at a time; an odd last one is paired with itself. */
VECTOR_INLINE void rescale_panel(const panel_sums *sums, panel_output output, fixed_range range,
                                 const lane_factors factors[2])
{
    for (size_t pixel = 0; pixel < output.count; pixel += 2) {
        size_t next = pixel + 1 < output.count ? pixel + 1 : pixel;
        __m256i x[] = {sums[pixel].halves[0], sums[pixel].halves[1], sums[next].halves[0],
                       sums[next].halves[1]};

        UNROLL
        for (size_t i = 0; i < 4; i++)
            x[i] = rescale_vector(x[i], &factors[i % 2]);

        __m256i bytes = bytes_of_vectors(x, range);
        store_channels(output.y + pixel * output.stride, _mm256_castsi256_si128(bytes),
                       output.width);
        store_channels(output.y + next * output.stride, _mm256_extracti128_si256(bytes, 1),
                       output.width);
    }
}

VECTOR_TARGET void avx2_fixed_requantize(const fixed_channels *channels, const panel_sums *sums,
                                         const panel_output *output)
{
    fixed_range range = channels->range;
    lane_factors factors[] = {load_factors(channels, output, 0), load_factors(channels, output, 1)};
    __m256i unshifted = _mm256_cmpeq_epi32(_mm256_min_epu32(factors[0].right, factors[1].right),
                                           _mm256_setzero_si256());

    /* Most layers have whole panels and a ReLU. */
    if (output->width == PANEL_WIDTH && range.low >= range.zero &&
        _mm256_testz_si256(unshifted, unshifted))
        rectify_panel(sums, *output, range, factors);
    else
        rescale_panel(sums, *output, range, factors);
}

#endif
