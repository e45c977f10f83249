/* The product of bytes saturates, so both sides are widened to 16 bits first: a piece at a time, on
 * the stack, where they stay in the first cache. */
#include "kernels/avx2/fixed_vector.h"

#if KERNELS_AVX2

enum { FIXED_TILE_ROWS = 6, PIECE_ROWS = 60, PIECE_DEPTH = 160 };

typedef struct {
    size_t rows;
    size_t depth; /* before it is filled up with zeros */
    size_t width;
    int16_t a[PIECE_ROWS][PIECE_DEPTH];
    __m256i b[PIECE_DEPTH / 2][2]; /* for each half of the panel, two weights of each channel */
    panel_sums sums[PIECE_ROWS];
} product_piece;

static size_t at_most(size_t count, size_t limit)
{
    return count < limit ? count : limit;
}

AVX2_INLINE void widen_rows(product_piece *piece, const int8_t *a, size_t step)
{
    size_t depth = piece->depth;

    for (size_t row = 0, rows = piece->rows; row < rows; row++, a += step) {
        int16_t *to = piece->a[row];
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
AVX2_INLINE __m256i pairs_of_quads(__m256i quads, int first, __m256i zero)
{
    __m256i places = _mm256_setr_epi16(0, 1, 4, 5, 8, 9, 12, 13, 0, 1, 4, 5, 8, 9, 12, 13);
    __m256i to_high_bytes =
        _mm256_slli_epi16(_mm256_add_epi16(places, _mm256_set1_epi16((int16_t)first)), 8);

    return _mm256_sub_epi16(_mm256_srai_epi16(_mm256_shuffle_epi8(quads, to_high_bytes), 8), zero);
}

AVX2_INLINE void widen_panel(product_piece *piece, const int8_t *b, int8_t b_zero, size_t width)
{
    __m256i zero = _mm256_set1_epi16(b_zero);
    size_t halves = width > LANES ? 2 : 1;

    for (size_t k = 0, depth = piece->depth; k < depth; k += PANEL_QUAD, b += width * PANEL_QUAD) {
        UNROLL
        for (size_t half = 0; half < halves; half++) {
            const void *from = b + half * LANES * PANEL_QUAD;
            __m256i quads = width == PANEL_WIDTH
                                ? _mm256_loadu_si256(from)
                                : _mm256_maskload_epi32(from, first_lanes(width - half * LANES));
            piece->b[k / 2][half] = pairs_of_quads(quads, 0, zero);
            piece->b[k / 2 + 1][half] = pairs_of_quads(quads, 2, zero);
        }
    }
}

/* Without this, a compiler may copy each sum to another register at every turn, and spill. */
AVX2_INLINE void add_in_place(__m256i *sum, __m256i term)
{
    __asm__("vpaddd %1, %0, %0" : "+x"(*sum) : "x"(term));
}

/* The sums begin as the bias, or for NULL go on. */
AVX2_INLINE void multiply_fixed_tile(product_piece *piece, const panel_sums *bias, size_t row,
                                     size_t rows, size_t halves)
{
    __m256i sums[FIXED_TILE_ROWS][2];
    size_t pairs = (piece->depth + 1) / 2;
    size_t k = 0;

    UNROLL
    for (size_t i = 0; i < rows; i++) {
        const panel_sums *start = bias ? bias : &piece->sums[row + i];
        sums[i][0] = start->halves[0];
        sums[i][1] = start->halves[1];
    }
    do {
        __m256i b[] = {piece->b[k][0], piece->b[k][halves - 1]};
        UNROLL
        for (size_t i = 0; i < rows; i++) {
            __m256i pair = _mm256_broadcastd_epi32(_mm_loadu_si32(&piece->a[row + i][2 * k]));
            UNROLL
            for (size_t half = 0; half < halves; half++)
                add_in_place(&sums[i][half], _mm256_madd_epi16(pair, b[half]));
        }
    } while (++k < pairs);
    UNROLL
    for (size_t i = 0; i < rows; i++) {
        piece->sums[row + i].halves[0] = sums[i][0];
        piece->sums[row + i].halves[1] = sums[i][halves - 1];
    }
}

AVX2_INLINE void multiply_piece(product_piece *piece, const panel_sums *bias, size_t halves)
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
static AVX2 void sum_panel(const fixed_block *block, product_piece *piece, size_t row,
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

AVX2 void avx2_fixed_product(const fixed_block *block)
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
