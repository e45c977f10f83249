/* int8 GEMM by SDOT and UDOT. */
#include "kernels/neon/panel.h"

#if KERNELS_NEON

/* gcc inlines a helper only into a function with all its features, and a build may add crypto. */
#if defined(__ARM_FEATURE_DOTPROD)
#define PANEL_TARGET
#elif defined(__clang__)
#define PANEL_TARGET __attribute__((target("dotprod")))
#else
#define PANEL_TARGET __attribute__((target("arch=armv8.2-a+dotprod+crypto")))
#endif

enum { QUAD_ROWS = 6 };

typedef panel_words panel_quads;

/* The instructions multiply operands that are both signed, or both unsigned. */
PANEL_INLINE int weight_excess(bool is_signed)
{
    return is_signed ? 0 : 128;
}

PANEL_INLINE panel_quads quads_of(panel_words weights, bool is_signed)
{
    int32x4_t signs = vreinterpretq_s32_u8(vdupq_n_u8((uint8_t)weight_excess(is_signed)));

    UNROLL
    for (size_t i = 0; i < 4; i++)
        weights.quarters[i] = veorq_s32(weights.quarters[i], signs);
    return weights;
}

/* Before version 16, clang declares their intrinsics only if a flag enables them everywhere. */
#define ADD_DOT(instruction, sums, weights, quad) \
    __asm__ volatile(instruction " %0.4s, %1.16b, %2.4b[0]" : "+w"(sums) : "w"(weights), "w"(quad))

PANEL_INLINE panel_words add_quad(panel_words sums, const void *a, const panel_quads *weights,
                                  bool is_signed)
{
    float quad; /* which is to say, in the first lane of a vector register */

    memcpy(&quad, a, sizeof quad);
    UNROLL
    for (size_t i = 0; i < 4; i++) {
        if (is_signed)
            ADD_DOT("sdot", sums.quarters[i], weights->quarters[i], quad);
        else
            ADD_DOT("udot", sums.quarters[i], weights->quarters[i], quad);
    }
    return sums;
}

#include "kernels/vector/panel.h"
#include "kernels/vector/quads.h"

#include "kernels/vector/fixed_gemm.h"
#include "kernels/vector/integer_gemm.h"

void neon_install_dot_products(kernel_set *set)
{
    set->gemm_i8 = gemm_i8_by_quads;
    set->fixed_gemm = fixed_gemm_by_quads;
}

#endif
