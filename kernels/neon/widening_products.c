/* int8 GEMM on a CPU without the dot-product instruction. Weights are sorted by their place in the
 * quad and widened, once for all the rows of a tile. */
#include "kernels/neon/panel.h"

#if KERNELS_NEON

#define PANEL_TARGET

enum { QUAD_ROWS = 4 };

typedef struct {
    panel_halves places[PANEL_QUAD];
} panel_quads;

PANEL_INLINE int16x8_t low_bytes(int16x8_t pairs)
{
    return vmovl_s8(vmovn_s16(pairs));
}

PANEL_INLINE int weight_excess(__attribute__((unused)) bool is_signed)
{
    return 0;
}

PANEL_INLINE panel_quads quads_of(panel_words weights, __attribute__((unused)) bool is_signed)
{
    int16x8_t a = vreinterpretq_s16_s32(weights.quarters[0]);
    int16x8_t b = vreinterpretq_s16_s32(weights.quarters[1]);
    int16x8_t c = vreinterpretq_s16_s32(weights.quarters[2]);
    int16x8_t d = vreinterpretq_s16_s32(weights.quarters[3]);
    panel_halves front = {vuzp1q_s16(a, b), vuzp1q_s16(c, d)};
    panel_halves back = {vuzp2q_s16(a, b), vuzp2q_s16(c, d)};

    return (panel_quads){{{low_bytes(front.low), low_bytes(front.high)},
                          {vshrq_n_s16(front.low, 8), vshrq_n_s16(front.high, 8)},
                          {low_bytes(back.low), low_bytes(back.high)},
                          {vshrq_n_s16(back.low, 8), vshrq_n_s16(back.high, 8)}}};
}

PANEL_INLINE panel_words add_quad(panel_words sums, const void *a, const panel_quads *weights,
                                  bool is_signed)
{
    int8x8_t bytes = load_4_bytes(a);
    int16x8_t quad =
        is_signed ? vmovl_s8(bytes) : vreinterpretq_s16_u16(vmovl_u8(vreinterpret_u8_s8(bytes)));

    UNROLL
    for (size_t k = 0; k < PANEL_QUAD; k++)
        sums = add_products(sums, weights->places[k], splat_halves(quad[k]));
    return sums;
}

#include "kernels/vector/panel.h"
#include "kernels/vector/quads.h"

#include "kernels/vector/fixed_gemm.h"
#include "kernels/vector/integer_gemm.h"

void neon_install_widening_products(kernel_set *set)
{
    set->gemm_i8 = gemm_i8_by_quads;
    set->fixed_gemm = fixed_gemm_by_quads;
}

#endif
