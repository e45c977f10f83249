/* The arithmetic of kernels/fixed.h on eight lanes, and the layers' requantization. */
#ifndef INGOT_AVX2_FIXED_VECTOR_H
#define INGOT_AVX2_FIXED_VECTOR_H

#include "kernels/avx2/vector.h"
#include "kernels/fixed.h"

#if KERNELS_AVX2

/* A factor for each lane. */
typedef struct {
    __m256i multiplier;
    __m256i left;
    __m256i right;
    __m256i mask; /* of the bits that the right shift drops */
} lane_factors;

/* The accumulators of a pixel's PANEL_WIDTH channels: 0 to 7, and 8 to 15. */
typedef struct {
    __m256i halves[2];
} panel_sums;

/* Where the int8 results of `count` such pixels go. */
typedef struct {
    size_t count;
    size_t first; /* of the channels */
    size_t width;
    int8_t *y; /* the first pixel's first channel */
    size_t stride;
} panel_output;

/* Requantizes the accumulators by their channels' factors, and stores them as int8. */
void avx2_fixed_requantize(const fixed_channels *channels, const panel_sums *sums,
                           const panel_output *output);

/* Eight of `count` four-byte words, from `first` on; zero for those that do not exist. */
VECTOR_INLINE __m256i load_words(const void *words, size_t first, size_t count)
{
    if (first >= count)
        return _mm256_setzero_si256();

    const void *from = (const char *)words + first * sizeof(int32_t);
    return count - first >= LANES ? _mm256_loadu_si256(from)
                                  : _mm256_maskload_epi32(from, first_lanes(count - first));
}

VECTOR_INLINE panel_sums load_bias(const int32_t *bias, size_t width)
{
    return (panel_sums){{load_words(bias, 0, width), load_words(bias, LANES, width)}};
}

VECTOR_INLINE __m256i widen_16_bytes(const int8_t *x)
{
    return _mm256_cvtepi8_epi16(load_16_bytes(x));
}

/* Each odd lane, in the even lane before it, where the 64-bit product reads it. */
VECTOR_INLINE __m256i odd_lanes(__m256i x)
{
    return _mm256_shuffle_epi32(x, 0xf5);
}

VECTOR_INLINE lane_factors lane_factors_of(__m256i multiplier, __m256i shift)
{
    __m256i left = _mm256_max_epi32(shift, _mm256_setzero_si256());
    __m256i right = _mm256_sub_epi32(left, shift);
    __m256i ones = _mm256_set1_epi32(-1);

    return (lane_factors){multiplier, left, right,
                          _mm256_xor_si256(_mm256_sllv_epi32(ones, right), ones)};
}

VECTOR_INLINE __m256i rescale_vector(__m256i x, const lane_factors *factors)
{
    __m256i nudge = _mm256_set1_epi64x(1 << 30);

    x = _mm256_sllv_epi32(x, factors->left);
    __m256i even = _mm256_add_epi64(_mm256_mul_epi32(x, factors->multiplier), nudge);
    __m256i odd =
        _mm256_add_epi64(_mm256_mul_epi32(odd_lanes(x), odd_lanes(factors->multiplier)), nudge);
    x = _mm256_blend_epi32(_mm256_srli_epi64(even, 31), _mm256_add_epi64(odd, odd), 0xaa);

    __m256i tie = _mm256_sub_epi32(_mm256_srli_epi32(factors->mask, 1), _mm256_srai_epi32(x, 31));
    __m256i rounds_up = _mm256_cmpgt_epi32(_mm256_and_si256(x, factors->mask), tie);
    return _mm256_sub_epi32(_mm256_srav_epi32(x, factors->right), rounds_up);
}

/* As fixed_to_int8, for four vectors: their first four lanes each, and then their last four. */
VECTOR_INLINE __m256i bytes_by_halves(const __m256i x[4], fixed_range range)
{
    __m256i zero = _mm256_set1_epi16(range.zero);
    __m256i bytes = _mm256_packs_epi16(_mm256_adds_epi16(_mm256_packs_epi32(x[0], x[1]), zero),
                                       _mm256_adds_epi16(_mm256_packs_epi32(x[2], x[3]), zero));

    bytes = _mm256_max_epi8(bytes, _mm256_set1_epi8(range.low));
    return _mm256_min_epi8(bytes, _mm256_set1_epi8(range.high));
}

/* The same in their order. */
VECTOR_INLINE __m256i bytes_of_vectors(const __m256i x[4], fixed_range range)
{
    return _mm256_permutevar8x32_epi32(bytes_by_halves(x, range),
                                       _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

#endif
#endif
