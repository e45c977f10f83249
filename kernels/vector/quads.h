/* The int8 GEMM microkernel. Besides what panel.h lists, it needs these, in which
 * `is_signed` says whether the activations are int8 or uint8:
 *
 *   QUAD_ROWS                             the rows of a tile
 *   panel_quads                           PANEL_QUAD weights of each channel, ready for use
 *   quads_of(words, is_signed)
 *   weight_excess(is_signed)              what that adds to a weight, to suit the instruction
 *   add_quad(sums, a, &quads, is_signed)  adds each channel's product with the bytes at a
 */

/* Up to QUAD_ROWS rows, and a panel of [quads][width][PANEL_QUAD]. */
typedef struct {
    size_t rows;
    size_t quads;
    const void *a;
    size_t a_stride;
    const int8_t *b;
} quad_tile;

/* What is constant in each specialized copy of the loop, though a narrow panel's width is not. */
typedef struct {
    size_t width;
    bool is_signed;
} quad_form;

PANEL_INLINE void add_quad_rows(const quad_tile *tile, quad_form form, size_t row, size_t rows,
                                panel_words *sums)
{
    size_t stride = tile->a_stride;
    const char *a = (const char *)tile->a + row * stride;
    const int8_t *b = tile->b;
    panel_words held[QUAD_ROWS];

    UNROLL
    for (size_t r = 0; r < rows; r++)
        held[r] = sums[row + r];
    for (size_t left = tile->quads; left; left--, a += PANEL_QUAD, b += form.width * PANEL_QUAD) {
        panel_quads weights = quads_of(load_words(b, form.width), form.is_signed);
        UNROLL
        for (size_t r = 0; r < rows; r++)
            held[r] = add_quad(held[r], a + r * stride, &weights, form.is_signed);
    }
    UNROLL
    for (size_t r = 0; r < rows; r++)
        sums[row + r] = held[r];
}

/* sums += a (b + excess) */
PANEL_INLINE void add_quads(const quad_tile *tile, quad_form form, panel_words *sums)
{
    size_t row = 0;

    if (tile->rows == QUAD_ROWS) {
        add_quad_rows(tile, form, 0, QUAD_ROWS, sums);
        return;
    }
    for (; tile->rows - row >= 2; row += 2)
        add_quad_rows(tile, form, row, 2, sums);
    if (row < tile->rows)
        add_quad_rows(tile, form, row, 1, sums);
}

/* The sum of a row's elements, times a factor. */
PANEL_INLINE int32_t row_times(const void *a, size_t depth, bool is_signed, int factor)
{
    const int8_t *bytes = a;
    panel_words sums = splat_words(0);

    if (!factor)
        return 0;
    for (size_t k = 0; k < depth; k += PANEL_WIDTH)
        sums = add_products(sums,
                            is_signed ? load_centered(bytes + k, depth - k, 0)
                                      : load_unsigned(bytes + k, depth - k),
                            splat_halves((int16_t)factor));
    return total_of_words(sums);
}
