/* Turns the sums of a layer into bytes. */
#include <string.h>

#include "kernels/avx2/fixed_vector.h"

#if KERNELS_AVX2

/* Where negative results are clamped away and no factor shifts left, the numbers are unsigned. Then
 * the multiplier can be doubled, and one addition serves both roundings. */
typedef struct {
    __m256i multipliers[2]; /* of the even lanes, and of the odd ones */
    __m256i nudges[2];
    __m256i right;
} rectifying_factors;

VECTOR_INLINE rectifying_factors rectifying_factors_of(const lane_factors *factors)
{
    __m256i doubled = _mm256_add_epi32(factors->multiplier, factors->multiplier);
    __m256i half = _mm256_sub_epi32(factors->mask, _mm256_srli_epi32(factors->mask, 1));
    __m256i low_half = _mm256_set1_epi32(INT32_MIN);

    return (rectifying_factors){{doubled, odd_lanes(doubled)},
                                {_mm256_blend_epi32(low_half, _mm256_slli_epi64(half, 32), 0xaa),
                                 _mm256_blend_epi32(low_half, half, 0xaa)},
                                factors->right};
}

VECTOR_INLINE __m256i rectify_vector(__m256i x, const rectifying_factors *factors)
{
    x = _mm256_max_epi32(x, _mm256_setzero_si256());
    __m256i even = _mm256_mul_epu32(x, factors->multipliers[0]);
    __m256i odd = _mm256_mul_epu32(odd_lanes(x), factors->multipliers[1]);

    even = _mm256_add_epi64(even, factors->nudges[0]);
    odd = _mm256_add_epi64(odd, factors->nudges[1]);
    return _mm256_srlv_epi32(_mm256_blend_epi32(odd_lanes(even), odd, 0xaa), factors->right);
}

/* Those of one half of a panel. */
VECTOR_INLINE lane_factors load_factors(const fixed_channels *channels, const panel_output *output,
                                        size_t half)
{
    const int32_t *pairs = channels->factors + output->first * channels->factor_step;
    __m256i order = _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7);

    if (!channels->factor_step)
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

/* Two pixels at a time; an odd last one is paired with itself. */
VECTOR_INLINE void finish_pixels(const panel_sums *sums, panel_output output, fixed_range range,
                                 const lane_factors factors[2], bool rectifies)
{
    rectifying_factors unsigned_factors[] = {rectifying_factors_of(&factors[0]),
                                             rectifying_factors_of(&factors[1])};

    for (size_t pixel = 0; pixel < output.count; pixel += 2) {
        size_t next = pixel + 1 < output.count ? pixel + 1 : pixel;
        __m256i x[] = {sums[pixel].halves[0], sums[pixel].halves[1], sums[next].halves[0],
                       sums[next].halves[1]};

        UNROLL
        for (size_t i = 0; i < 4; i++)
            x[i] = rectifies ? rectify_vector(x[i], &unsigned_factors[i % 2])
                             : rescale_vector(x[i], &factors[i % 2]);

        __m256i bytes = bytes_of_vectors(x, range);
        store_channels(output.y + pixel * output.step, _mm256_castsi256_si128(bytes), output.width);
        store_channels(output.y + next * output.step, _mm256_extracti128_si256(bytes, 1),
                       output.width);
    }
}

VECTOR_TARGET void avx2_fixed_finish(const fixed_channels *channels, const panel_sums *sums,
                                     const panel_output *output)
{
    fixed_range range = channels->range;
    lane_factors factors[] = {load_factors(channels, output, 0), load_factors(channels, output, 1)};
    __m256i left = _mm256_or_si256(factors[0].left, factors[1].left);
    bool rectifies = range.low >= range.zero && _mm256_testz_si256(left, left);

    /* Most layers have whole panels and a rectifier. */
    if (rectifies && output->width == PANEL_WIDTH)
        finish_pixels(sums, *output, range, factors, true);
    else
        finish_pixels(sums, *output, range, factors, false);
}

#endif
