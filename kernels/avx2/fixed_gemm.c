/* The GEMM of a fixed-point layer, for weights of the full int8 range. */
#include <string.h>

#include "kernels/avx2/fixed_vector.h"
#include "kernels/avx2/wide_gemm.h"

#if KERNELS_AVX2

enum { GROUP_PANELS = 6 }; /* they share the widening of a piece of the rows */

/* The last vector of a row may overlap the one before. */
VECTOR_INLINE void widen_signed_row(const int8_t *a, int16_t *to, size_t depth)
{
    if (depth % PANEL_QUAD)
        memset(to + depth - depth % PANEL_QUAD, 0, PANEL_QUAD * sizeof *to);
    if (depth < 2 * LANES) {
        if (depth >= LANES)
            _mm_storeu_si128((void *)to, _mm_cvtepi8_epi16(_mm_loadu_si64(a)));
        for (size_t k = depth & LANES; k < depth; k++)
            to[k] = (int16_t)a[k];
        return;
    }

    size_t last = depth - 2 * LANES;
    for (size_t k = 0; k < last; k += 2 * LANES)
        store_32_bytes(to + k, widen_16_bytes(a + k));
    store_32_bytes(to + last, widen_16_bytes(a + last));
}

VECTOR_INLINE void widen_signed_rows(wide_rows *piece, const int8_t *a, size_t stride)
{
    for (size_t row = 0, rows = piece->rows, depth = piece->depth; row < rows; row++)
        widen_signed_row(a + row * stride, piece->a[row], depth);
}

/* The piece's rows from `row` on, with the panels from column `first` on. */
VECTOR_TARGET static void multiply_group(const fixed_block *block, wide_rows *piece, size_t row,
                                         size_t first)
{
    size_t whole_depth = (block->depth + PANEL_QUAD - 1) / PANEL_QUAD * PANEL_QUAD;
    size_t end = at_most(first + (size_t)GROUP_PANELS * PANEL_WIDTH, block->columns);
    bool is_deep = block->depth > WIDE_DEPTH;
    panel_sums group[GROUP_PANELS][WIDE_ROWS];

    for (size_t k = 0; k < block->depth; k += WIDE_DEPTH) {
        piece->depth = at_most(block->depth - k, WIDE_DEPTH);
        if (first == 0 || is_deep) /* otherwise they are still there */
            widen_signed_rows(piece, block->a + row * block->depth + k, block->depth);
        for (size_t column = first; column < end; column += PANEL_WIDTH) {
            size_t width = at_most(end - column, PANEL_WIDTH);
            panel_sums *sums = group[is_deep ? (column - first) / PANEL_WIDTH : 0];
            panel_sums bias = load_bias(block->channels.bias + column, width);
            int8_t *c = block->c + row * block->c_stride + column;
            bool has_next = block->columns - column >= 2 * (size_t)PANEL_WIDTH;
            wide_panel panel = {.b = block->b + column * whole_depth + k * width,
                                .width = width,
                                .zero = block->b_zero,
                                .start = k ? NULL : (void *)&bias,
                                .sums = (void *)sums,
                                .stride = PANEL_WIDTH,
                                .ahead = has_next ? whole_depth * PANEL_WIDTH : 0};

            avx2_wide_gemm(piece, &panel);
            if (k + piece->depth == block->depth)
                avx2_fixed_requantize(
                    &block->channels, sums,
                    &(panel_output){piece->rows, column, width, c, block->c_stride});
        }
    }
}

VECTOR_TARGET void avx2_fixed_gemm(const fixed_block *block)
{
    wide_rows piece;

    for (size_t row = 0; row < block->rows; row += WIDE_ROWS) {
        piece.rows = at_most(block->rows - row, WIDE_ROWS);
        for (size_t first = 0; first < block->columns; first += (size_t)GROUP_PANELS * PANEL_WIDTH)
            multiply_group(block, &piece, row, first);
    }
}

#endif
