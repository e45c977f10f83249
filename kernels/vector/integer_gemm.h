/* Exact int8 GEMM. A panel stays in the cache while a band of rows goes by. With e for
 * weight_excess (see quads.h), (a - zero) b = a (b + e) - zero (b + e) - (a - zero) e. */

enum { BAND_ROWS = 48, SUMS_IN_FLIGHT = 4 };

typedef struct {
    size_t first;
    size_t count;
    int32_t offsets[BAND_ROWS]; /* the last term */
} integer_band;

PANEL_INLINE panel_words add_weights(panel_words sums, const int8_t *b, size_t quad)
{
    static const uint8_t ones[PANEL_QUAD] = {1, 1, 1, 1};
    panel_words weights = load_words(b + quad * PANEL_QUAD * PANEL_WIDTH, PANEL_WIDTH);
    panel_quads ready = quads_of(weights, false);

    return add_quad(sums, ones, &ready, false);
}

/* Each channel's sum of b + e. */
PANEL_INLINE panel_words sum_weights(const int8_t *b, size_t quads)
{
    panel_words zero = splat_words(0);
    panel_words sums[SUMS_IN_FLIGHT] = {zero, zero, zero, zero};
    size_t quad = 0;

    for (; quads - quad >= SUMS_IN_FLIGHT; quad += SUMS_IN_FLIGHT) {
        UNROLL
        for (size_t i = 0; i < SUMS_IN_FLIGHT; i++)
            sums[i] = add_weights(sums[i], b, quad + i);
    }
    for (; quad < quads; quad++)
        sums[0] = add_weights(sums[0], b, quad);
    return add_words(add_words(sums[0], sums[1]), add_words(sums[2], sums[3]));
}

PANEL_INLINE void multiply_band(const integer_block *block, const integer_band *band, size_t column)
{
    const int8_t *b = block->b + column * block->depth;
    panel_words weight_sums = sum_weights(b, block->depth / PANEL_QUAD);
    panel_words sums[QUAD_ROWS];

    for (size_t done = 0; done < band->count; done += QUAD_ROWS) {
        size_t row = band->first + done;
        quad_tile tile = {at_most(band->count - done, QUAD_ROWS), block->depth / PANEL_QUAD,
                          block->a + row * block->a_stride, block->a_stride, b};

        for (size_t r = 0; r < tile.rows; r++)
            sums[r] = subtract_words(splat_words(band->offsets[done + r]),
                                     multiply_words(weight_sums, block->a_zeros[row + r]));
        add_quads(&tile, (quad_form){PANEL_WIDTH, false}, sums);
        for (size_t r = 0; r < tile.rows; r++)
            store_words(block->c + (row + r) * block->c_stride + column, sums[r]);
    }
}

PANEL_TARGET static void gemm_i8_by_quads(const integer_block *block)
{
    size_t excess_of_row = block->depth * (size_t)weight_excess(false);
    integer_band band;

    for (band.first = 0; band.first < block->rows; band.first += BAND_ROWS) {
        band.count = at_most(block->rows - band.first, BAND_ROWS);
        for (size_t r = 0, row = band.first; r < band.count; r++, row++)
            band.offsets[r] = fixed_plus(row_times(block->a + row * block->a_stride, block->depth,
                                                   false, -weight_excess(false)),
                                         (int32_t)(block->a_zeros[row] * excess_of_row));
        for (size_t panel = 0; panel < block->panels; panel++)
            multiply_band(block, &band, panel * PANEL_WIDTH);
    }
}
