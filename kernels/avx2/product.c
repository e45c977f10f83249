/* Matrix products on panels. Every tile sums in the same order, so a row's bits do not depend on
 * how many rows come with it. */
#include "kernels/avx2/vector.h"

#if KERNELS_AVX2

enum { TILE_ROWS = 6, MOST_VECTORS = 8, STEPS_PER_PREFETCH = 4 };

typedef struct {
    size_t row;
    size_t column;
    size_t width;      /* the columns that exist, of those that the tile's vectors cover */
    const float *soon; /* depth / STEPS_PER_PREFETCH cache lines to prefetch */
} tile_place;

typedef __m256 tile_sums[TILE_ROWS][MOST_VECTORS];

AVX2_INLINE void start_tile(const product_block *block, tile_place place, tile_sums sums,
                            size_t rows, size_t vectors)
{
    const float *c = block->c + place.row * block->c_step + place.column;

    UNROLL
    for (size_t v = 0; v < vectors; v++) {
        size_t left = v + 1 < vectors ? LANES : place.width - v * LANES;
        __m256 bias = _mm256_setzero_ps();
        if (block->bias)
            bias = load_some(block->bias + place.column + v * LANES, left);
        UNROLL
        for (size_t r = 0; r < rows; r++)
            sums[r][v] = block->resume ? load_some(c + r * block->c_step + v * LANES, left) : bias;
    }
}

AVX2_INLINE void finish_tile(const product_block *block, tile_place place, tile_sums sums,
                             size_t rows, size_t vectors)
{
    size_t step = block->c_step;
    size_t corner = place.row * step + place.column;
    const float *residual = block->residual;
    float *c = block->c;
    __m256 low = splat(block->low);
    __m256 high = splat(block->high);

    UNROLL
    for (size_t r = 0; r < rows; r++) {
        UNROLL
        for (size_t v = 0; v < vectors; v++) {
            size_t left = v + 1 < vectors ? LANES : place.width - v * LANES;
            size_t at = corner + r * step + v * LANES;
            __m256 sum = sums[r][v];
            if (residual)
                sum = _mm256_add_ps(sum, load_some(residual + at, left));
            store_some(c + at, clamp_vector(sum, low, high), left);
        }
    }
}

/* One step along the depth. `a` points to rows 0 and 3, which spares four address registers. */
AVX2_INLINE void add_step(const float *const a[2], size_t a_step, const float *b, size_t panel_step,
                          tile_sums sums, size_t rows, size_t vectors)
{
    __m256 weights[MOST_VECTORS];

    UNROLL
    for (size_t v = 0; v < vectors; v++)
        weights[v] = _mm256_loadu_ps(b + v / 2 * panel_step + v % 2 * LANES);
    UNROLL
    for (size_t r = 0; r < rows; r++) {
        __m256 x = splat(a[r / 3][r % 3 * a_step]);
        UNROLL
        for (size_t v = 0; v < vectors; v++)
            sums[r][v] = _mm256_fmadd_ps(x, weights[v], sums[r][v]);
    }
}

AVX2_INLINE void product_f32_tile(const product_block *block, tile_place place, size_t rows,
                                  size_t vectors)
{
    size_t a_step = block->a_step;
    size_t panel_step = block->panel_step;
    const float *first_row = block->a + place.row * a_step;
    const float *a[2] = {first_row, rows > 3 ? first_row + 3 * a_step : first_row};
    const float *b = block->b + place.column / PANEL_WIDTH * panel_step;
    tile_sums sums;

    start_tile(block, place, sums, rows, vectors);
    for (size_t left = block->depth / STEPS_PER_PREFETCH; left; left--) {
        __builtin_prefetch(place.soon, 0, 2);
        place.soon += PANEL_WIDTH;
        UNROLL
        for (size_t k = 0; k < STEPS_PER_PREFETCH; k++, a[0]++, a[1]++, b += PANEL_WIDTH)
            add_step(a, a_step, b, panel_step, sums, rows, vectors);
    }
    for (size_t k = block->depth % STEPS_PER_PREFETCH; k; k--, a[0]++, a[1]++, b += PANEL_WIDTH)
        add_step(a, a_step, b, panel_step, sums, rows, vectors);
    finish_tile(block, place, sums, rows, vectors);
}

/* Any tile of one panel, apart from the full one. */
AVX2_INLINE void product_f32_edge(const product_block *block, tile_place place, size_t rows,
                                  size_t vectors)
{
    switch (rows) {
    case 1:
        product_f32_tile(block, place, 1, vectors);
        break;
    case 2:
        product_f32_tile(block, place, 2, vectors);
        break;
    case 3:
        product_f32_tile(block, place, 3, vectors);
        break;
    case 4:
        product_f32_tile(block, place, 4, vectors);
        break;
    case 5:
        product_f32_tile(block, place, 5, vectors);
        break;
    default:
        product_f32_tile(block, place, 6, vectors);
    }
}

/* Goes down one panel. Its first tiles each prefetch a share of the next panel, so that weights
 * arrive from memory at an even rate while this one is in use. */
AVX2 static void product_f32_panel(const product_block *block, size_t column)
{
    bool is_last = block->columns - column <= PANEL_WIDTH;
    const float *next = block->b + (column / PANEL_WIDTH + !is_last) * block->panel_step;
    size_t share = block->depth / STEPS_PER_PREFETCH * PANEL_WIDTH;
    tile_place place = {.column = column, .width = is_last ? block->columns - column : PANEL_WIDTH};

    for (size_t tile = 0; place.row < block->rows; tile++) {
        size_t left = block->rows - place.row;
        /* Fewer than four rows cannot hide the latency of an FMA, so the last two tiles share. */
        size_t rows = left <= TILE_ROWS ? left : left < TILE_ROWS + 4 ? (left + 1) / 2 : TILE_ROWS;

        place.soon = next + tile % STEPS_PER_PREFETCH * share;
        if (rows == TILE_ROWS && place.width == PANEL_WIDTH)
            product_f32_tile(block, (tile_place){place.row, column, PANEL_WIDTH, place.soon}, 6, 2);
        else if (place.width > LANES)
            product_f32_edge(block, place, rows, 2);
        else
            product_f32_edge(block, place, rows, 1);
        place.row += rows;
    }
}

AVX2 void avx2_product_f32(const product_block *block)
{
    size_t column = 0;

    /* A single row takes four panels at once, to have enough sums in flight. */
    for (; block->rows == 1 && block->columns - column >= MOST_VECTORS * LANES;
         column += MOST_VECTORS * LANES)
        product_f32_tile(block, (tile_place){0, column, MOST_VECTORS * LANES, block->b}, 1,
                         MOST_VECTORS);
    for (; column < block->columns; column += PANEL_WIDTH)
        product_f32_panel(block, column);
}

#endif
