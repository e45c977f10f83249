#include "kernels/avx2/vector.h"

#include "kernels/portable/portable.h"

#if KERNELS_AVX2

/* Eight rows of four become four rows of eight. Row r shares a vector with row r + 4. */
VECTOR_INLINE void transpose_32_8x4(const float *x, size_t x_step, float *y, size_t y_step)
{
    __m256 rows[4];

    UNROLL
    for (size_t r = 0; r < 4; r++)
        rows[r] = _mm256_set_m128(_mm_loadu_ps(x + (r + 4) * x_step), _mm_loadu_ps(x + r * x_step));

    __m256 low_01 = _mm256_unpacklo_ps(rows[0], rows[1]);
    __m256 low_23 = _mm256_unpacklo_ps(rows[2], rows[3]);
    __m256 high_01 = _mm256_unpackhi_ps(rows[0], rows[1]);
    __m256 high_23 = _mm256_unpackhi_ps(rows[2], rows[3]);
    _mm256_storeu_ps(y, _mm256_shuffle_ps(low_01, low_23, 0x44));
    _mm256_storeu_ps(y + y_step, _mm256_shuffle_ps(low_01, low_23, 0xee));
    _mm256_storeu_ps(y + 2 * y_step, _mm256_shuffle_ps(high_01, high_23, 0x44));
    _mm256_storeu_ps(y + 3 * y_step, _mm256_shuffle_ps(high_01, high_23, 0xee));
}

VECTOR_TARGET void avx2_transpose_32(const void *x, size_t x_step, void *y, size_t y_step,
                                     size_t rows, size_t columns)
{
    const float *from = x;
    float *to = y;
    size_t whole_rows = rows - rows % LANES;
    size_t whole_columns = columns - columns % 4;

    for (size_t row = 0; row < whole_rows; row += LANES)
        for (size_t column = 0; column < whole_columns; column += 4)
            transpose_32_8x4(from + row * x_step + column, x_step, to + column * y_step + row,
                             y_step);
    if (whole_columns < columns)
        portable_transpose_32(from + whole_columns, x_step, to + whole_columns * y_step, y_step,
                              whole_rows, columns - whole_columns);
    if (whole_rows < rows)
        portable_transpose_32(from + whole_rows * x_step, x_step, to + whole_rows, y_step,
                              rows - whole_rows, columns);
}

#endif
