#include "kernels/avx2/wide_gemm.h"

#include "kernels/avx2/fixed_vector.h"

#if KERNELS_AVX2

enum { WIDE_TILE_ROWS = 6, FEW_ROWS = 3 };

/* The two bytes from `first` on of each quad, less the zero point. */
VECTOR_INLINE __m256i pairs_of_quads(__m256i quads, int first, __m256i zero)
{
    __m256i places = _mm256_setr_epi16(0, 1, 4, 5, 8, 9, 12, 13, 0, 1, 4, 5, 8, 9, 12, 13);
    __m256i to_high_bytes =
        _mm256_slli_epi16(_mm256_add_epi16(places, _mm256_set1_epi16((int16_t)first)), 8);

    return _mm256_sub_epi16(_mm256_srai_epi16(_mm256_shuffle_epi8(quads, to_high_bytes), 8), zero);
}

/* By pairs along the depth, then by halves of the panel. */
VECTOR_INLINE void widen_panel(const wide_panel *panel, size_t depth, size_t width, __m256i *to)
{
    __m256i zero = _mm256_set1_epi16(panel->zero);
    const int8_t *b = panel->b;
    size_t ahead = panel->ahead;

    for (size_t k = 0; k < depth; k += PANEL_QUAD, b += width * PANEL_QUAD) {
        __builtin_prefetch(b + ahead, 0, 2);
        UNROLL
        for (size_t half = 0; half < 2; half++) {
            __m256i quads = load_words(b, half * LANES, width);
            to[k + half] = pairs_of_quads(quads, 0, zero);
            to[k + 2 + half] = pairs_of_quads(quads, 2, zero);
        }
    }
}

/* Without this, a compiler may copy each accumulator at every iteration, and
 * spill. */
VECTOR_INLINE void add_in_place(__m256i *sum, __m256i term)
{
    __asm__("vpaddd %1, %0, %0" : "+x"(*sum) : "x"(term));
}

VECTOR_INLINE void add_pair(__m256i sums[2], const int16_t *a, const __m256i *b, size_t halves)
{
    __m256i pair = _mm256_broadcastd_epi32(_mm_loadu_si32(a));

    add_in_place(&sums[0], _mm256_madd_epi16(pair, b[0]));
    if (halves == 2)
        add_in_place(&sums[1], _mm256_madd_epi16(pair, b[1]));
}

typedef struct {
    const int16_t *a;
    size_t depth;
    const __m256i *b;
    const int32_t *start;
    size_t start_stride;
    int32_t *sums;
    size_t stride;
} wide_tile;

/* Clang unrolls only loops whose bounds are constant before this is inlined. */
VECTOR_INLINE void multiply_wide_tile(wide_tile *tile, size_t rows, size_t halves)
{
    const int16_t *a = tile->a;
    const int16_t *end = a + tile->depth;
    const __m256i *b = tile->b;
    __m256i sums[WIDE_TILE_ROWS][2];

    UNROLL
    for (size_t i = 0; i < WIDE_TILE_ROWS; i++) {
        const int32_t *start = tile->start + (i < rows ? i : 0) * tile->start_stride;
        sums[i][0] = load_32_bytes(start);
        sums[i][1] = load_32_bytes(start + LANES);
    }
    do {
        UNROLL
        for (size_t k = 0; k < PANEL_QUAD; k += 2) {
            UNROLL
            for (size_t i = 0; i < WIDE_TILE_ROWS; i++)
                if (i < rows)
                    add_pair(sums[i], a + i * WIDE_DEPTH + k, b + k, halves);
        }
        b += PANEL_QUAD;
    } while ((a += PANEL_QUAD) < end);
    UNROLL
    for (size_t i = 0; i < WIDE_TILE_ROWS; i++) {
        if (i < rows) {
            store_32_bytes(tile->sums + i * tile->stride, sums[i][0]);
            store_32_bytes(tile->sums + i * tile->stride + LANES, sums[i][halves - 1]);
        }
    }
}

VECTOR_INLINE void multiply_wide_rows(const wide_rows *rows, const wide_panel *panel,
                                      const __m256i *b, size_t halves)
{
    for (size_t row = 0, count; row < rows->rows; row += count) {
        size_t left = rows->rows - row;
        int32_t *sums = panel->sums + row * panel->stride;
        wide_tile tile = {rows->a[row],
                          rows->depth,
                          b,
                          panel->start ? panel->start : sums,
                          panel->start ? 0 : panel->stride,
                          sums,
                          panel->stride};

        if (left >= WIDE_TILE_ROWS)
            multiply_wide_tile(&tile, count = WIDE_TILE_ROWS, halves);
        else if (left >= 4)
            multiply_wide_tile(&tile, count = 4, halves);
        else if (left >= 2)
            multiply_wide_tile(&tile, count = 2, halves);
        else
            multiply_wide_tile(&tile, count = 1, halves);
    }
}

/* For rows too few to pay for storing a widened panel, which is whole and has no zero point. A
 * vector holds two partial sums for each of four channels. */
VECTOR_INLINE void multiply_lone_row(const wide_rows *rows, const wide_panel *panel, size_t row)
{
    int32_t *to = panel->sums + row * panel->stride;
    const int32_t *start = panel->start ? panel->start : to;
    __m256i sums[4] = {0};

    for (size_t k = 0; k < rows->depth; k += PANEL_QUAD) {
        __m256i quad = _mm256_broadcastq_epi64(_mm_loadu_si64(&rows->a[row][k]));
        const int8_t *b = panel->b + k * PANEL_WIDTH;

        __builtin_prefetch(b + panel->ahead, 0, 2);
        UNROLL
        for (size_t i = 0; i < 4; i++)
            add_in_place(&sums[i], _mm256_madd_epi16(quad, widen_16_bytes(b + 16 * i)));
    }
    UNROLL
    for (size_t half = 0; half < 2; half++) {
        __m256i whole = _mm256_hadd_epi32(sums[2 * half], sums[2 * half + 1]);
        store_32_bytes(to + half * LANES, _mm256_add_epi32(load_32_bytes(start + half * LANES),
                                                           _mm256_permute4x64_epi64(whole, 0xd8)));
    }
}

VECTOR_TARGET void avx2_wide_gemm(const wide_rows *rows, const wide_panel *panel)
{
    __m256i b[WIDE_DEPTH];

    if (rows->rows <= FEW_ROWS && panel->width == PANEL_WIDTH && !panel->zero) {
        for (size_t row = 0; row < rows->rows; row++)
            multiply_lone_row(rows, panel, row);
        return;
    }
    if (panel->width == PANEL_WIDTH)
        widen_panel(panel, rows->depth, PANEL_WIDTH, b);
    else
        widen_panel(panel, rows->depth, panel->width, b);
    if (panel->width > LANES)
        multiply_wide_rows(rows, panel, b, 2);
    else
        multiply_wide_rows(rows, panel, b, 1);
}

#endif
