/* The product of bytes saturates, so both sides are widened to 16 bits first: a piece at a time, on
 * the stack, where they stay in the first cache. */
#include "kernels/avx2/fixed_vector.h"

#if KERNELS_AVX2

enum { FIXED_TILE_ROWS = 6, PIECE_ROWS = 60, PIECE_DEPTH = 160 };

typedef struct {
    size_t rows;
    size_t depth; /* before it is filled up with zeros */
    size_t width;
    int16_t a[PIECE_ROWS * PIECE_DEPTH];
    __m256i b[PIECE_DEPTH]; /* by pairs along the depth, then by halves of the panel */
    panel_sums sums[PIECE_ROWS];
} product_piece;

static size_t at_most(size_t count, size_t limit)
{
    return count < limit ? count : limit;
}

VECTOR_INLINE void widen_rows(product_piece *piece, const int8_t *a, size_t step)
{
    size_t depth = piece->depth;

    for (size_t row = 0, rows = piece->rows; row < rows; row++, a += step) {
        int16_t *to = piece->a + row * PIECE_DEPTH;
        size_t k = 0;

        for (; k + 2 * LANES <= depth; k += 2 * LANES)
            _mm256_storeu_si256((void *)(to + k), widen_16_bytes(a + k));
        if (k + LANES <= depth) {
            _mm_storeu_si128((void *)(to + k), _mm_cvtepi8_epi16(_mm_loadu_si64(a + k)));
            k += LANES;
        }
        for (; k < depth; k++)
            to[k] = (int16_t)a[k];
        if (depth % 2)
            to[depth] = 0;
    }
}

/* The two bytes from `first` on of each quad, less the zero point. */
VECTOR_INLINE __m256i pairs_of_quads(__m256i quads, int first, __m256i zero)
{
    __m256i places = _mm256_setr_epi16(0, 1, 4, 5, 8, 9, 12, 13, 0, 1, 4, 5, 8, 9, 12, 13);
    __m256i to_high_bytes =
        _mm256_slli_epi16(_mm256_add_epi16(places, _mm256_set1_epi16((int16_t)first)), 8);

    return _mm256_sub_epi16(_mm256_srai_epi16(_mm256_shuffle_epi8(quads, to_high_bytes), 8), zero);
}

VECTOR_INLINE void widen_panel(product_piece *piece, const int8_t *b, int8_t b_zero, size_t width)
{
    __m256i zero = _mm256_set1_epi16(b_zero);

    for (size_t k = 0, depth = piece->depth; k < depth; k += PANEL_QUAD, b += width * PANEL_QUAD) {
        UNROLL
        for (size_t half = 0; half < 2; half++) {
            __m256i quads = load_words(b, half * LANES, width);
            piece->b[k + half] = pairs_of_quads(quads, 0, zero);
            piece->b[k + 2 + half] = pairs_of_quads(quads, 2, zero);
        }
    }
}

/* Without this, a compiler may copy each sum to another register at every turn, and spill. */
VECTOR_INLINE void add_in_place(__m256i *sum, __m256i term)
{
    __asm__("vpaddd %1, %0, %0" : "+x"(*sum) : "x"(term));
}

VECTOR_INLINE void add_pair(panel_sums *sums, const int16_t *a, const __m256i *b, size_t halves)
{
    __m256i pair = _mm256_broadcastd_epi32(_mm_loadu_si32(a));

    add_in_place(&sums->halves[0], _mm256_madd_epi16(pair, b[0]));
    if (halves == 2)
        add_in_place(&sums->halves[1], _mm256_madd_epi16(pair, b[1]));
}

/* The sums begin as the bias, or for NULL go on. Clang unrolls only loops whose bounds are constant
 * before this is inlined. */
VECTOR_INLINE void multiply_fixed_tile(product_piece *piece, const panel_sums *bias, size_t row,
                                       size_t rows, size_t halves)
{
    const int16_t *a = piece->a + row * PIECE_DEPTH;
    const int16_t *end = a + piece->depth;
    panel_sums sums[FIXED_TILE_ROWS];

    UNROLL
    for (size_t i = 0; i < FIXED_TILE_ROWS; i++) {
        const panel_sums *start = bias ? bias : &piece->sums[row + (i < rows ? i : 0)];
        sums[i].halves[0] = start->halves[0];
        sums[i].halves[1] = start->halves[1];
    }
    for (const __m256i *b = piece->b; a < end; a += 2, b += 2) {
        UNROLL
        for (size_t i = 0; i < FIXED_TILE_ROWS; i++)
            if (i < rows)
                add_pair(&sums[i], a + i * PIECE_DEPTH, b, halves);
    }
    UNROLL
    for (size_t i = 0; i < FIXED_TILE_ROWS; i++) {
        if (i < rows) {
            piece->sums[row + i].halves[0] = sums[i].halves[0];
            piece->sums[row + i].halves[1] = sums[i].halves[halves - 1];
        }
    }
}

VECTOR_INLINE void multiply_piece(product_piece *piece, const panel_sums *bias, size_t halves)
{
    size_t row = 0;

    for (; row + FIXED_TILE_ROWS <= piece->rows; row += FIXED_TILE_ROWS)
        multiply_fixed_tile(piece, bias, row, FIXED_TILE_ROWS, halves);
    for (; row + 2 <= piece->rows; row += 2)
        multiply_fixed_tile(piece, bias, row, 2, halves);
    if (row < piece->rows)
        multiply_fixed_tile(piece, bias, row, 1, halves);
}

/* The sums of the piece's rows from `row` on, with the panel that begins at `column`. */
VECTOR_TARGET static void sum_panel(const fixed_block *block, product_piece *piece, size_t row,
                                    size_t column)
{
    size_t quads = (block->depth + PANEL_QUAD - 1) / PANEL_QUAD;
    const int8_t *b = block->b + column * quads * PANEL_QUAD;
    panel_sums bias = load_bias(block->channels.bias + column, piece->width);

    for (size_t k = 0; k < block->depth; k += PIECE_DEPTH) {
        piece->depth = at_most(block->depth - k, PIECE_DEPTH);
        if (column == 0 || block->depth > PIECE_DEPTH) /* otherwise they are still there */
            widen_rows(piece, block->a + row * block->depth + k, block->depth);
        if (piece->width == PANEL_WIDTH)
            widen_panel(piece, b + k * PANEL_WIDTH, block->b_zero, PANEL_WIDTH);
        else
            widen_panel(piece, b + k * piece->width, block->b_zero, piece->width);
        if (piece->width > LANES)
            multiply_piece(piece, k ? NULL : &bias, 2);
        else
            multiply_piece(piece, k ? NULL : &bias, 1);
    }
}

VECTOR_TARGET void avx2_fixed_product(const fixed_block *block)
{
    product_piece piece;

    for (size_t row = 0; row < block->rows; row += PIECE_ROWS) {
        piece.rows = at_most(block->rows - row, PIECE_ROWS);
        for (size_t column = 0; column < block->columns; column += PANEL_WIDTH) {
            int8_t *c = block->c + row * block->c_step + column;

            piece.width = at_most(block->columns - column, PANEL_WIDTH);
            sum_panel(block, &piece, row, column);
            avx2_fixed_finish(&block->channels, piece.sums,
                              &(panel_output){piece.rows, column, piece.width, c, block->c_step});
        }
    }
}

#endif
