/* A word holds four bytes. They are widened to two pairs of halves, the even bytes and the odd
 * ones, and one instruction multiplies two pairs. */
#include "kernels/portable/fixed_layer.h"

#include "kernels/dsp/dsp.h"
#include "kernels/portable/portable.h"

#if KERNELS_DSP

#include <arm_acle.h>

/* Firmware is built for size, and then nothing is inlined unless it must be. */
#define DSP_INLINE static inline __attribute__((always_inline))

enum { TILE_CHANNELS = 8, WORD_BYTES = 4 };

DSP_INLINE int32_t load_word(const int8_t *bytes)
{
    typedef struct __attribute__((packed, may_alias)) {
        int32_t value;
    } unaligned_word;

    return ((const unaligned_word *)bytes)->value;
}

/* GCC would spend an instruction on the rotation in these two. */
DSP_INLINE int32_t odd_bytes(int32_t word)
{
    __asm__("sxtb16 %0, %1, ror #8" : "=r"(word) : "r"(word));
    return word;
}

DSP_INLINE int32_t add_odd_bytes(int32_t halves, int32_t word)
{
    __asm__("sxtab16 %0, %1, %2, ror #8" : "=r"(word) : "r"(halves), "r"(word));
    return word;
}

/* `count` channels of a panel, from `first` on. */
DSP_INLINE void multiply_tile(const panel_product *product, size_t first, size_t count,
                              int32_t *sums)
{
    const int8_t *a = product->a;
    const int8_t *end = a + product->quads * PANEL_QUAD;
    const int8_t *b = product->b + first * PANEL_QUAD;
    size_t b_step = product->width * PANEL_QUAD;
    int32_t tile[TILE_CHANNELS];

    UNROLL
    for (size_t i = 0; i < count; i++)
        tile[i] = product->start[first + i];
    for (; a != end; a += PANEL_QUAD, b += b_step) {
        int32_t even = __sxtb16(load_word(a));
        int32_t odd = odd_bytes(load_word(a));
        UNROLL
        for (size_t i = 0; i < count; i++) {
            int32_t weights = load_word(b + i * PANEL_QUAD);
            tile[i] = __smlad(even, __sxtb16(weights), tile[i]);
            tile[i] = __smlad(odd, odd_bytes(weights), tile[i]);
        }
    }
    UNROLL
    for (size_t i = 0; i < count; i++)
        sums[first + i] = tile[i];
}

static void dsp_multiply_panel(const panel_product *product, int32_t *sums)
{
    size_t first = 0;

    for (; first + TILE_CHANNELS <= product->width; first += TILE_CHANNELS)
        multiply_tile(product, first, TILE_CHANNELS, sums);
    for (; first < product->width; first++)
        multiply_tile(product, first, 1, sums);
}

/* Four channels of a pixel, from `first` on. */
static void sum_word_taps(const fixed_window_run *run, const int8_t *input, size_t first,
                          int32_t *sums)
{
    int32_t minus_zero = (int32_t)((uint16_t)-run->input_zero * 0x10001u);
    const int32_t *bias = run->channels.bias + first;
    int32_t tile[] = {bias[0], bias[1], bias[2], bias[3]};

    for (size_t down = 0; down < run->taps[0]; down++) {
        const int8_t *x = input + down * run->tap_steps[0] + first;
        const int8_t *w = run->weights + down * run->weight_step + first;
        for (size_t across = 0; across < run->taps[1]; across++) {
            int32_t taps = load_word(x + across * run->tap_steps[1]);
            int32_t weights = load_word(w + across * run->depth);
            int32_t pair = __sxtab16(minus_zero, taps);
            tile[0] = __smlabb(pair, __sxtb16(weights), tile[0]);
            tile[2] = __smlatt(pair, __sxtb16(weights), tile[2]);
            pair = add_odd_bytes(minus_zero, taps);
            weights = odd_bytes(weights);
            tile[1] = __smlabb(pair, weights, tile[1]);
            tile[3] = __smlatt(pair, weights, tile[3]);
        }
    }
    UNROLL
    for (size_t i = 0; i < WORD_BYTES; i++)
        sums[i] = tile[i];
}

static void dsp_sum_window(const fixed_window_run *run, const int8_t *input, size_t first,
                           size_t count, int32_t *sums)
{
    for (size_t i = 0; i < count; i += WORD_BYTES)
        sum_word_taps(run, input, first + i, sums + i);
}

/* The rescaled x plus `zero`, for a right shift of at least one bit. Each shift leaves the last bit
 * that it drops in the carry, and adding that rounds. */
DSP_INLINE int32_t rescale_down(int32_t x, int32_t multiplier, uint32_t bits, int32_t zero)
{
    __asm__("smull %1, %0, %0, %1\n\t"
            "lsrs %1, %1, #31\n\t"
            "adc %0, %1, %0, lsl #1\n\t"
            "add %0, %0, %0, asr #31\n\t" /* so that a negative tie goes down */
            "asrs %0, %0, %2\n\t"
            "adc %0, %0, %3"
            : "+&r"(x), "+&r"(multiplier)
            : "r"(bits), "r"(zero)
            : "cc");
    return x;
}

static void dsp_finish_sums(const fixed_channels *channels, size_t first, size_t count,
                            const int32_t *sums, int8_t *y)
{
    size_t step = channels->factor_step;
    const int32_t *factor = channels->factors + first * step;
    const fixed_range *range = &channels->range;
    int32_t zero = range->zero;
    int8_t *end = y + count;

    for (int8_t *to = y; to != end; to++, sums++, factor += step) {
        if (factor[1] < 0)
            *to = (int8_t)__ssat(rescale_down(*sums, factor[0], 0 - (uint32_t)factor[1], zero), 8);
        else
            *to = fixed_byte(fixed_rescale(*sums, factor[0], factor[1]), range);
    }
    if (range->low > INT8_MIN || range->high < INT8_MAX)
        for (; y != end; y++)
            *y = fixed_byte(*y - zero, range);
}

void dsp_fixed_product(const fixed_block *block)
{
    fixed_product_by(block, dsp_multiply_panel, dsp_finish_sums);
}

void dsp_fixed_depthwise(const fixed_window_run *run)
{
    if (run->depth % WORD_BYTES || run->weight_zero)
        portable_fixed_depthwise(run);
    else
        fixed_depthwise_by(run, dsp_sum_window, dsp_finish_sums);
}

#endif
