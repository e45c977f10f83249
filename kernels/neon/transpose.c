#include "kernels/neon/vector.h"

#include "kernels/portable/portable.h"

#if KERNELS_NEON

VECTOR_INLINE void transpose_32_4x4(const float *x, size_t x_stride, float *y, size_t y_stride)
{
    float32x4x2_t even = vzipq_f32(load(x), load(x + 2 * x_stride));
    float32x4x2_t odd = vzipq_f32(load(x + x_stride), load(x + 3 * x_stride));

    store(y, vzip1q_f32(even.val[0], odd.val[0]));
    store(y + y_stride, vzip2q_f32(even.val[0], odd.val[0]));
    store(y + 2 * y_stride, vzip1q_f32(even.val[1], odd.val[1]));
    store(y + 3 * y_stride, vzip2q_f32(even.val[1], odd.val[1]));
}

void neon_transpose_32(const void *x, size_t x_stride, void *y, size_t y_stride, size_t rows,
                       size_t columns)
{
    const float *from = x;
    float *to = y;
    size_t whole_rows = rows - rows % LANES;
    size_t whole_columns = columns - columns % LANES;

    for (size_t row = 0; row < whole_rows; row += LANES)
        for (size_t column = 0; column < whole_columns; column += LANES)
            transpose_32_4x4(from + row * x_stride + column, x_stride, to + column * y_stride + row,
                             y_stride);
    if (whole_columns < columns)
        portable_transpose_32(from + whole_columns, x_stride, to + whole_columns * y_stride,
                              y_stride, whole_rows, columns - whole_columns);
    if (whole_rows < rows)
        portable_transpose_32(from + whole_rows * x_stride, x_stride, to + whole_rows, y_stride,
                              rows - whole_rows, columns);
}

#endif
