/* A panel's channels in four registers, with the operations that kernels/vector/panel.h lists. */
#ifndef INGOT_NEON_PANEL_H
#define INGOT_NEON_PANEL_H

#include "kernels/fixed.h"
#include "kernels/neon/vector.h"

#if KERNELS_NEON

#define PANEL_INLINE VECTOR_INLINE

typedef struct {
    int32x4_t quarters[4];
} panel_words;

typedef struct {
    int16x8_t low;
    int16x8_t high;
} panel_halves;

typedef struct {
    panel_words multiplier;
    panel_words left;
    panel_words minus_right;
} panel_factors;

PANEL_INLINE panel_words splat_words(int32_t x)
{
    int32x4_t quarter = vdupq_n_s32(x);

    return (panel_words){{quarter, quarter, quarter, quarter}};
}

PANEL_INLINE uint8x16_t load_some_bytes(const void *x, size_t left)
{
    if (left >= 16)
        return vld1q_u8(x);
    if (left == 8)
        return vcombine_u8(vld1_u8(x), vdup_n_u8(0));

    uint8_t bytes[16] = {0};
    memcpy(bytes, x, left);
    return vld1q_u8(bytes);
}

PANEL_INLINE int32_t word_at(const char *words, size_t i)
{
    int32_t word;

    memcpy(&word, words + i * sizeof word, sizeof word);
    return word;
}

PANEL_INLINE int32x4_t load_quarter(const char *words, size_t first, size_t count)
{
    if (first >= count)
        return vdupq_n_s32(0);

    const char *from = words + first * sizeof(int32_t);
    size_t left = count - first;
    if (left >= LANES)
        return vreinterpretq_s32_s8(vld1q_s8((const int8_t *)from));
    return (int32x4_t){word_at(from, 0), left > 1 ? word_at(from, 1) : 0,
                       left > 2 ? word_at(from, 2) : 0, 0};
}

PANEL_INLINE panel_words load_words(const void *x, size_t left)
{
    return (panel_words){{load_quarter(x, 0, left), load_quarter(x, 4, left),
                          load_quarter(x, 8, left), load_quarter(x, 12, left)}};
}

PANEL_INLINE void store_words(int32_t *y, panel_words x)
{
    UNROLL
    for (size_t i = 0; i < 4; i++)
        vst1q_s32(y + i * LANES, x.quarters[i]);
}

/* gcc's signed sums are C's, and so must not overflow. */
PANEL_INLINE panel_words add_words(panel_words a, panel_words b)
{
    UNROLL
    for (size_t i = 0; i < 4; i++)
        a.quarters[i] = (int32x4_t)vaddq_u32((uint32x4_t)a.quarters[i], (uint32x4_t)b.quarters[i]);
    return a;
}

PANEL_INLINE panel_words subtract_words(panel_words a, panel_words b)
{
    UNROLL
    for (size_t i = 0; i < 4; i++)
        a.quarters[i] = (int32x4_t)vsubq_u32((uint32x4_t)a.quarters[i], (uint32x4_t)b.quarters[i]);
    return a;
}

PANEL_INLINE panel_words multiply_words(panel_words x, int32_t factor)
{
    UNROLL
    for (size_t i = 0; i < 4; i++)
        x.quarters[i] = (int32x4_t)vmulq_n_u32((uint32x4_t)x.quarters[i], (uint32_t)factor);
    return x;
}

PANEL_INLINE int32_t total_of_words(panel_words x)
{
    return vaddvq_s32(vpaddq_s32(vpaddq_s32(x.quarters[0], x.quarters[1]),
                                 vpaddq_s32(x.quarters[2], x.quarters[3])));
}

PANEL_INLINE panel_words even_words(panel_words a, panel_words b)
{
    return (panel_words){
        {vuzp1q_s32(a.quarters[0], a.quarters[1]), vuzp1q_s32(a.quarters[2], a.quarters[3]),
         vuzp1q_s32(b.quarters[0], b.quarters[1]), vuzp1q_s32(b.quarters[2], b.quarters[3])}};
}

PANEL_INLINE panel_words odd_words(panel_words a, panel_words b)
{
    return (panel_words){
        {vuzp2q_s32(a.quarters[0], a.quarters[1]), vuzp2q_s32(a.quarters[2], a.quarters[3]),
         vuzp2q_s32(b.quarters[0], b.quarters[1]), vuzp2q_s32(b.quarters[2], b.quarters[3])}};
}

PANEL_INLINE panel_halves splat_halves(int16_t x)
{
    return (panel_halves){vdupq_n_s16(x), vdupq_n_s16(x)};
}

PANEL_INLINE panel_halves load_centered(const int8_t *x, size_t left, int8_t zero)
{
    int8x16_t bytes = vreinterpretq_s8_u8(load_some_bytes(x, left));

    return (panel_halves){vsubl_s8(vget_low_s8(bytes), vdup_n_s8(zero)),
                          vsubl_high_s8(bytes, vdupq_n_s8(zero))};
}

PANEL_INLINE panel_halves load_unsigned(const void *x, size_t left)
{
    uint8x16_t bytes = load_some_bytes(x, left);

    return (panel_halves){vreinterpretq_s16_u16(vmovl_u8(vget_low_u8(bytes))),
                          vreinterpretq_s16_u16(vmovl_high_u8(bytes))};
}

PANEL_INLINE panel_words add_products(panel_words sums, panel_halves a, panel_halves b)
{
    return (panel_words){{vmlal_s16(sums.quarters[0], vget_low_s16(a.low), vget_low_s16(b.low)),
                          vmlal_high_s16(sums.quarters[1], a.low, b.low),
                          vmlal_s16(sums.quarters[2], vget_low_s16(a.high), vget_low_s16(b.high)),
                          vmlal_high_s16(sums.quarters[3], a.high, b.high)}};
}

/* Widening can shift by 16 bits at most. */
PANEL_INLINE panel_words addend_of(panel_halves x)
{
    int16x8_t low = vshlq_n_s16(x.low, ADDEND_BITS - 16);
    int16x8_t high = vshlq_n_s16(x.high, ADDEND_BITS - 16);

    return (panel_words){{vshll_n_s16(vget_low_s16(low), 16), vshll_high_n_s16(low, 16),
                          vshll_n_s16(vget_low_s16(high), 16), vshll_high_n_s16(high, 16)}};
}

PANEL_INLINE panel_factors factors_of(panel_words multipliers, panel_words shifts)
{
    panel_factors factors = {multipliers, shifts, shifts};

    UNROLL
    for (size_t i = 0; i < 4; i++) {
        factors.left.quarters[i] = vmaxq_s32(shifts.quarters[i], vdupq_n_s32(0));
        factors.minus_right.quarters[i] = vminq_s32(shifts.quarters[i], vdupq_n_s32(0));
    }
    return factors;
}

/* The rounding shift takes ties up, so a negative number that is to be shifted loses 1 first. */
PANEL_INLINE panel_words rescale_words(panel_words x, const panel_factors *factors)
{
    UNROLL
    for (size_t i = 0; i < 4; i++) {
        int32x4_t minus_right = factors->minus_right.quarters[i];
        int32x4_t product = vqrdmulhq_s32(vshlq_s32(x.quarters[i], factors->left.quarters[i]),
                                          factors->multiplier.quarters[i]);
        x.quarters[i] =
            vrshlq_s32(vsraq_n_s32(product, vandq_s32(product, minus_right), 31), minus_right);
    }
    return x;
}

PANEL_INLINE void store_bytes(int8_t *y, panel_words x, size_t left, fixed_range range)
{
    int16x8_t zero = vdupq_n_s16(range.zero);
    int16x8_t low = vqaddq_s16(vqmovn_high_s32(vqmovn_s32(x.quarters[0]), x.quarters[1]), zero);
    int16x8_t high = vqaddq_s16(vqmovn_high_s32(vqmovn_s32(x.quarters[2]), x.quarters[3]), zero);
    int8x16_t bytes = vqmovn_high_s16(vqmovn_s16(low), high);

    bytes = vminq_s8(vmaxq_s8(bytes, vdupq_n_s8(range.low)), vdupq_n_s8(range.high));
    if (left >= PANEL_WIDTH) {
        vst1q_s8(y, bytes);
    } else if (left == PANEL_WIDTH / 2) {
        vst1_s8(y, vget_low_s8(bytes));
    } else {
        int8_t all[PANEL_WIDTH];
        vst1q_s8(all, bytes);
        memcpy(y, all, left);
    }
}

#endif
#endif
