/* int8 GEMM for weights of the full range. vpmaddubsw saturates, so both sides are widened to 16
 * bits first: a piece at a time, on the stack, where they stay in the L1 cache. */
#ifndef INGOT_AVX2_WIDE_GEMM_H
#define INGOT_AVX2_WIDE_GEMM_H

#include "kernels/avx2/vector.h"

#if KERNELS_AVX2

enum { WIDE_ROWS = 60, WIDE_DEPTH = 160 };

typedef struct {
    size_t rows;
    size_t depth; /* the last quad is padded with zeros */
    int16_t a[WIDE_ROWS][WIDE_DEPTH];
} wide_rows;

/* The part of a panel that meets those rows, and their accumulators. */
typedef struct {
    const int8_t *b; /* [depth / PANEL_QUAD][width][PANEL_QUAD] */
    size_t width;
    int8_t zero;
    const int32_t *start; /* [PANEL_WIDTH], for every row; or NULL to go on from the sums */
    int32_t *sums;        /* [rows][PANEL_WIDTH] */
    size_t stride;
    size_t ahead; /* from b to as many weights that will soon be wanted, or 0 */
} wide_panel;

/* sums = start + a (b - zero) */
void avx2_wide_gemm(const wide_rows *rows, const wide_panel *panel);

static inline size_t at_most(size_t count, size_t limit)
{
    return count < limit ? count : limit;
}

#endif
#endif
