/* A panel's channels in one register, with the operations that kernels/vector/panel.h and quads.h
 * ask for. They need VNNI. */
#ifndef INGOT_AVX512_PANEL_H
#define INGOT_AVX512_PANEL_H

#include <string.h>

#include "kernels/avx512/vector.h"
#include "kernels/fixed.h"

#if KERNELS_AVX512

#define PANEL_TARGET \
    __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,avx512vnni,fma,f16c")))
#define PANEL_INLINE static inline __attribute__((always_inline)) PANEL_TARGET

enum { QUAD_ROWS = 8 };

typedef __m512i panel_words;
typedef __m512i panel_halves; /* extended to words */
typedef __m512i panel_quads;

typedef struct {
    panel_words multiplier;
    panel_words left;
    panel_words right;
    panel_words half; /* of what the right shift divides by, rounded down */
} panel_factors;

PANEL_INLINE panel_words splat_words(int32_t x)
{
    return _mm512_set1_epi32(x);
}

PANEL_INLINE panel_words load_words(const void *x, size_t left)
{
    return _mm512_maskz_loadu_epi32(first_lanes(left), x);
}

PANEL_INLINE void store_words(int32_t *y, panel_words x)
{
    _mm512_storeu_si512(y, x);
}

PANEL_INLINE panel_words add_words(panel_words a, panel_words b)
{
    return _mm512_add_epi32(a, b);
}

PANEL_INLINE panel_words subtract_words(panel_words a, panel_words b)
{
    return _mm512_sub_epi32(a, b);
}

PANEL_INLINE panel_words multiply_words(panel_words x, int32_t factor)
{
    return _mm512_mullo_epi32(x, splat_words(factor));
}

PANEL_INLINE int32_t total_of_words(panel_words x)
{
    return _mm512_reduce_add_epi32(x);
}

PANEL_INLINE panel_words even_places(void)
{
    return _mm512_set_epi32(30, 28, 26, 24, 22, 20, 18, 16, 14, 12, 10, 8, 6, 4, 2, 0);
}

PANEL_INLINE panel_words even_words(panel_words a, panel_words b)
{
    return _mm512_permutex2var_epi32(a, even_places(), b);
}

PANEL_INLINE panel_words odd_words(panel_words a, panel_words b)
{
    return _mm512_permutex2var_epi32(a, add_words(even_places(), splat_words(1)), b);
}

PANEL_INLINE panel_halves splat_halves(int16_t x)
{
    return splat_words(x);
}

PANEL_INLINE __m128i load_some_bytes(const void *x, size_t left)
{
    return is_whole(left) ? _mm_loadu_si128(x) : _mm_maskz_loadu_epi8(first_lanes(left), x);
}

PANEL_INLINE panel_halves load_centered(const int8_t *x, size_t left, int8_t zero)
{
    return subtract_words(_mm512_cvtepi8_epi32(load_some_bytes(x, left)), splat_words(zero));
}

PANEL_INLINE panel_halves load_unsigned(const void *x, size_t left)
{
    return _mm512_cvtepu8_epi32(load_some_bytes(x, left));
}

/* Without this, gcc keeps a loop's accumulators twice, once for each type that it sees them as. */
PANEL_INLINE panel_words in_register(panel_words x)
{
#ifndef INGOT_NO_ASSEMBLY
    __asm__("" : "+v"(x));
#endif
    return x;
}

/* The instruction multiplies the high halves too, so those of b are cleared. */
PANEL_INLINE panel_words add_products(panel_words sums, panel_halves a, panel_halves b)
{
    return in_register(_mm512_dpwssd_epi32(sums, a, _mm512_and_si512(b, splat_words(UINT16_MAX))));
}

PANEL_INLINE panel_words addend_of(panel_halves x)
{
    return _mm512_slli_epi32(x, ADDEND_BITS);
}

/* vpdpbusd multiplies uint8 by int8. */
PANEL_INLINE int weight_excess(bool is_signed)
{
    return is_signed ? 128 : 0;
}

PANEL_INLINE panel_quads quads_of(panel_words weights, bool is_signed)
{
    return is_signed ? _mm512_xor_si512(weights, _mm512_set1_epi8(INT8_MIN)) : weights;
}

PANEL_INLINE panel_words add_quad(panel_words sums, const void *a, const panel_quads *weights,
                                  bool is_signed)
{
    int32_t quad;

    memcpy(&quad, a, sizeof quad);
    return is_signed ? _mm512_dpbusd_epi32(sums, *weights, splat_words(quad))
                     : _mm512_dpbusd_epi32(sums, splat_words(quad), *weights);
}

PANEL_INLINE panel_factors factors_of(panel_words multipliers, panel_words shifts)
{
    panel_words left = _mm512_max_epi32(shifts, splat_words(0));
    panel_words right = subtract_words(left, shifts);

    return (panel_factors){multipliers, left, right,
                           _mm512_srli_epi32(_mm512_sllv_epi32(splat_words(1), right), 1)};
}

/* Of the low words of each 64 bits: a b + 2^30. */
PANEL_INLINE __m512i nudged_products(__m512i a, __m512i b)
{
    return _mm512_add_epi64(_mm512_mul_epi32(a, b), _mm512_set1_epi64(1 << 30));
}

PANEL_INLINE panel_words rescale_words(panel_words x, const panel_factors *factors)
{
    x = _mm512_sllv_epi32(x, factors->left);
    __m512i even = nudged_products(x, factors->multiplier);
    __m512i odd =
        nudged_products(_mm512_srli_epi64(x, 32), _mm512_srli_epi64(factors->multiplier, 32));
    x = _mm512_mask_blend_epi32(0xaaaa, _mm512_srli_epi64(even, 31), _mm512_add_epi64(odd, odd));

    panel_words size =
        _mm512_srlv_epi32(add_words(_mm512_abs_epi32(x), factors->half), factors->right);
    return _mm512_mask_sub_epi32(size, _mm512_movepi32_mask(x), splat_words(0), size);
}

PANEL_INLINE void store_bytes(int8_t *y, panel_words x, size_t left, fixed_range range)
{
    x = _mm512_max_epi32(x, splat_words(range.low - range.zero));
    x = _mm512_min_epi32(x, splat_words(range.high - range.zero));
    _mm_mask_storeu_epi8(y, first_lanes(left),
                         _mm512_cvtepi32_epi8(add_words(x, splat_words(range.zero))));
}

#endif
#endif
