/* Bytes are widened to 16 bits before they are multiplied, since the instruction for bytes
 * saturates. What is left over after whole vectors goes to the portable kernels. */
#include "kernels/avx2/vector.h"
#include "kernels/portable/portable.h"

#if KERNELS_AVX2

enum { INTEGER_TILE_ROWS = 4 };

/* Half a panel. A vector holds two partial sums for each of four channels. */
VECTOR_INLINE void product_i8_tile(const integer_block *block, size_t row, size_t rows,
                                   size_t column)
{
    const int16_t *a = block->a + row * block->depth;
    const int8_t *b = block->b + column * PANEL_QUAD;
    __m256i sums[INTEGER_TILE_ROWS][2];

    UNROLL
    for (size_t i = 0; i < rows; i++)
        sums[i][0] = sums[i][1] = _mm256_setzero_si256();
    for (size_t k = 0; k < block->depth; k += PANEL_QUAD) {
        __m256i first = _mm256_cvtepi8_epi16(load_16_bytes(b + k * PANEL_WIDTH));
        __m256i second = _mm256_cvtepi8_epi16(load_16_bytes(b + k * PANEL_WIDTH + 16));
        UNROLL
        for (size_t i = 0; i < rows; i++) {
            __m256i quad = _mm256_broadcastq_epi64(_mm_loadu_si64(a + i * block->depth + k));
            sums[i][0] = _mm256_add_epi32(sums[i][0], _mm256_madd_epi16(quad, first));
            sums[i][1] = _mm256_add_epi32(sums[i][1], _mm256_madd_epi16(quad, second));
        }
    }
    UNROLL
    for (size_t i = 0; i < rows; i++)
        _mm256_storeu_si256(
            (void *)(block->c + (row + i) * block->c_step + column),
            _mm256_permute4x64_epi64(_mm256_hadd_epi32(sums[i][0], sums[i][1]), 0xd8));
}

VECTOR_TARGET void avx2_product_i8(const integer_block *block)
{
    for (size_t column = 0; column < PANEL_WIDTH; column += LANES) {
        size_t row = 0;
        for (; row + INTEGER_TILE_ROWS <= block->rows; row += INTEGER_TILE_ROWS)
            product_i8_tile(block, row, INTEGER_TILE_ROWS, column);
        for (; row < block->rows; row++)
            product_i8_tile(block, row, 1, column);
    }
}

VECTOR_TARGET void avx2_multiply_add_i16(const int16_t *a, const int16_t *b, int32_t *sums,
                                         size_t count)
{
    size_t i = 0;

    for (; i + LANES <= count; i += LANES) {
        __m256i products = _mm256_madd_epi16(_mm256_cvtepu16_epi32(load_16_bytes(a + i)),
                                             _mm256_cvtepu16_epi32(load_16_bytes(b + i)));
        void *at = sums + i;
        _mm256_storeu_si256(at, _mm256_add_epi32(_mm256_loadu_si256(at), products));
    }
    portable_multiply_add_i16(a + i, b + i, sums + i, count - i);
}

VECTOR_TARGET void avx2_widen_8(const byte_coding *coding, const void *x, int16_t *y, size_t count)
{
    const uint8_t *bytes = x;
    __m256i zero = _mm256_set1_epi16((int16_t)coding->zero);
    size_t i = 0;

    for (; i + 2 * LANES <= count; i += 2 * LANES) {
        __m128i some = load_16_bytes(bytes + i);
        __m256i wide = coding->is_signed ? _mm256_cvtepi8_epi16(some) : _mm256_cvtepu8_epi16(some);
        _mm256_storeu_si256((void *)(y + i), _mm256_sub_epi16(wide, zero));
    }
    portable_widen_8(coding, bytes + i, y + i, count - i);
}

VECTOR_TARGET void avx2_float_i32(const int32_t *x, float *y, size_t count)
{
    size_t i = 0;

    for (; i + LANES <= count; i += LANES)
        _mm256_storeu_ps(y + i, _mm256_cvtepi32_ps(_mm256_loadu_si256((const void *)(x + i))));
    portable_float_i32(x + i, y + i, count - i);
}

VECTOR_TARGET void avx2_bounds_f32(const float *x, size_t count, float bounds[2])
{
    __m256 low = splat(bounds[0]);
    __m256 high = splat(bounds[1]);
    float lanes[2 * LANES];
    size_t i = 0;

    for (; i + LANES <= count; i += LANES) {
        low = _mm256_min_ps(_mm256_loadu_ps(x + i), low);
        high = _mm256_max_ps(_mm256_loadu_ps(x + i), high);
    }
    _mm256_storeu_ps(lanes, low);
    _mm256_storeu_ps(lanes + LANES, high);
    portable_bounds_f32(lanes, 2 * LANES, bounds);
    portable_bounds_f32(x + i, count - i, bounds);
}

VECTOR_TARGET void avx2_quantize_8(const byte_coding *coding, const float *x, void *y, size_t count)
{
    uint8_t *bytes = y;
    __m256 scale = splat(coding->scale);
    __m256 low = splat((float)((coding->is_signed ? INT8_MIN : 0) - coding->zero));
    __m256 high = _mm256_add_ps(low, splat(UINT8_MAX));
    __m128i zero = _mm_set1_epi16((int16_t)coding->zero);
    bool is_signed = coding->is_signed;
    size_t i = 0;

    for (size_t end = coding->ties_away ? 0 : count; i + LANES <= end; i += LANES) {
        __m256 steps = _mm256_div_ps(_mm256_loadu_ps(x + i), scale);
        __m256i whole = _mm256_cvtps_epi32(_mm256_min_ps(_mm256_max_ps(steps, low), high));
        __m128i halves = _mm_add_epi16(zero, _mm_packs_epi32(_mm256_castsi256_si128(whole),
                                                             _mm256_extracti128_si256(whole, 1)));
        _mm_storeu_si64(bytes + i, is_signed ? _mm_packs_epi16(halves, halves)
                                             : _mm_packus_epi16(halves, halves));
    }
    portable_quantize_8(coding, x + i, bytes + i, count - i);
}

VECTOR_TARGET void avx2_dequantize_8(const byte_coding *coding, const void *x, float *y,
                                     size_t count)
{
    const uint8_t *bytes = x;
    __m256 scale = splat(coding->scale);
    __m256i zero = _mm256_set1_epi32(coding->zero);
    size_t i = 0;

    for (; i + LANES <= count; i += LANES) {
        __m128i some = _mm_loadu_si64(bytes + i);
        __m256i wide = coding->is_signed ? _mm256_cvtepi8_epi32(some) : _mm256_cvtepu8_epi32(some);
        _mm256_storeu_ps(y + i,
                         _mm256_mul_ps(_mm256_cvtepi32_ps(_mm256_sub_epi32(wide, zero)), scale));
    }
    portable_dequantize_8(coding, bytes + i, y + i, count - i);
}

#endif
