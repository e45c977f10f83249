/* Fixed-point GEMM: a few rows at a time go along all the panels. */

typedef struct {
    size_t first;
    size_t count;
    int32_t offsets[QUAD_ROWS];               /* undo the weights' zero point and excess */
    int8_t last_quads[QUAD_ROWS][PANEL_QUAD]; /* past the whole ones, padded with zeros */
} fixed_rows;

PANEL_INLINE fixed_rows fixed_rows_from(const fixed_block *block, size_t first)
{
    size_t rest = block->depth % PANEL_QUAD;
    fixed_rows rows = {.first = first, .count = at_most(block->rows - first, QUAD_ROWS)};

    for (size_t r = 0; r < rows.count; r++) {
        const int8_t *a = block->a + (first + r) * block->depth;
        rows.offsets[r] = row_times(a, block->depth, true, -block->b_zero - weight_excess(true));
        for (size_t k = 0; k < rest; k++)
            rows.last_quads[r][k] = a[block->depth - rest + k];
    }
    return rows;
}

PANEL_TARGET static void add_signed_quads(const quad_tile *tile, size_t width, panel_words *sums)
{
    if (width == PANEL_WIDTH)
        add_quads(tile, (quad_form){PANEL_WIDTH, true}, sums);
    else
        add_quads(tile, (quad_form){width, true}, sums);
}

PANEL_INLINE void fixed_gemm_tile(const fixed_block *block, const fixed_rows *rows, size_t column)
{
    size_t width = at_most(block->columns - column, PANEL_WIDTH);
    size_t quads = block->depth / PANEL_QUAD;
    bool has_rest = block->depth % PANEL_QUAD;
    const int8_t *a = block->a + rows->first * block->depth;
    const int8_t *b = block->b + column * (quads + has_rest) * PANEL_QUAD;
    panel_words bias = load_words(block->channels.bias + column, width);
    panel_words sums[QUAD_ROWS];

    for (size_t r = 0; r < rows->count; r++)
        sums[r] = add_words(bias, splat_words(rows->offsets[r]));
    add_signed_quads(&(quad_tile){rows->count, quads, a, block->depth, b}, width, sums);
    if (has_rest)
        add_signed_quads(&(quad_tile){rows->count, 1, rows->last_quads, PANEL_QUAD,
                                      b + quads * width * PANEL_QUAD},
                         width, sums);

    panel_factors factors = channel_factors(&block->channels, column, width);
    for (size_t r = 0; r < rows->count; r++)
        store_bytes(block->c + (rows->first + r) * block->c_stride + column,
                    rescale_words(sums[r], &factors), width, block->channels.range);
}

PANEL_TARGET static void fixed_gemm_by_quads(const fixed_block *block)
{
    const fixed_block local = *block; /* which the stores are known not to change */

    for (size_t first = 0; first < local.rows; first += QUAD_ROWS) {
        fixed_rows rows = fixed_rows_from(&local, first);
        for (size_t column = 0; column < local.columns; column += PANEL_WIDTH)
            fixed_gemm_tile(&local, &rows, column);
    }
}
