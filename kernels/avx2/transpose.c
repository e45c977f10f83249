#include "kernels/avx2/vector.h"

#include "kernels/portable/portable.h"

#if KERNELS_AVX2

/* Eight rows of four become four rows of eight. Row r shares a vector with row r + 4. */
VECTOR_INLINE void transpose_32_8x4(const float *x, size_t x_stride, float *y, size_t y_stride)
{
    __m256 rows[4];

    UNROLL
    for (size_t r = 0; r < 4; r++)
        rows[r] =
            _mm256_set_m128(_mm_loadu_ps(x + (r + 4) * x_stride), _mm_loadu_ps(x + r * x_stride));

    __m256 low_01 = _mm256_unpacklo_ps(rows[0], rows[1]);
    __m256 low_23 = _mm256_unpacklo_ps(rows[2], rows[3]);
    __m256 high_01 = _mm256_unpackhi_ps(rows[0], rows[1]);
    __m256 high_23 = _mm256_unpackhi_ps(rows[2], rows[3]);
    _mm256_storeu_ps(y, _mm256_shuffle_ps(low_01, low_23, 0x44));
    _mm256_storeu_ps(y + y_stride, _mm256_shuffle_ps(low_01, low_23, 0xee));
    _mm256_storeu_ps(y + 2 * y_stride, _mm256_shuffle_ps(high_01, high_23, 0x44));
    _mm256_storeu_ps(y + 3 * y_stride, _mm256_shuffle_ps(high_01, high_23, 0xee));
}

/* Three planes become interleaved pixels (CHW to HWC). Each store spills into the next pixel, so
 * the last is left for the caller. Returns how many are done. */
VECTOR_INLINE size_t interleave_colors(const float *x, size_t x_stride, float *y, size_t pixels)
{
    size_t done = 0;

    for (; pixels - done > 4; done += 4) {
        __m128 red = _mm_loadu_ps(x + done);
        __m128 green = _mm_loadu_ps(x + x_stride + done);
        __m128 blue = _mm_loadu_ps(x + 2 * x_stride + done);
        __m128 low = _mm_unpacklo_ps(red, green);
        __m128 high = _mm_unpackhi_ps(red, green);
        _mm_storeu_ps(y + 3 * done, _mm_shuffle_ps(low, blue, 0x04));
        _mm_storeu_ps(y + 3 * done + 3, _mm_shuffle_ps(low, blue, 0x5e));
        _mm_storeu_ps(y + 3 * done + 6, _mm_shuffle_ps(high, blue, 0xa4));
        _mm_storeu_ps(y + 3 * done + 9, _mm_shuffle_ps(high, blue, 0xfe));
    }
    return done;
}

VECTOR_TARGET void avx2_transpose_32(const void *x, size_t x_stride, void *y, size_t y_stride,
                                     size_t rows, size_t columns)
{
    const float *from = x;
    float *to = y;
    size_t whole_rows = rows - rows % LANES;
    size_t whole_columns = columns - columns % 4;

    if (rows == 3 && y_stride == 3) {
        size_t done = interleave_colors(from, x_stride, to, columns);
        portable_transpose_32(from + done, x_stride, to + 3 * done, 3, 3, columns - done);
        return;
    }
    for (size_t row = 0; row < whole_rows; row += LANES)
        for (size_t column = 0; column < whole_columns; column += 4)
            transpose_32_8x4(from + row * x_stride + column, x_stride, to + column * y_stride + row,
                             y_stride);
    if (whole_columns < columns)
        portable_transpose_32(from + whole_columns, x_stride, to + whole_columns * y_stride,
                              y_stride, whole_rows, columns - whole_columns);
    if (whole_rows < rows)
        portable_transpose_32(from + whole_rows * x_stride, x_stride, to + whole_rows, y_stride,
                              rows - whole_rows, columns);
}

#endif
