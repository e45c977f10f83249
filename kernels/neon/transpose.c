#include "kernels/neon/vector.h"

#include "kernels/portable/portable.h"

#if KERNELS_NEON

VECTOR_INLINE void transpose_32_4x4(const float *x, size_t x_step, float *y, size_t y_step)
{
    float32x4x2_t even = vzipq_f32(load(x), load(x + 2 * x_step));
    float32x4x2_t odd = vzipq_f32(load(x + x_step), load(x + 3 * x_step));

    store(y, vzip1q_f32(even.val[0], odd.val[0]));
    store(y + y_step, vzip2q_f32(even.val[0], odd.val[0]));
    store(y + 2 * y_step, vzip1q_f32(even.val[1], odd.val[1]));
    store(y + 3 * y_step, vzip2q_f32(even.val[1], odd.val[1]));
}

void neon_transpose_32(const void *x, size_t x_step, void *y, size_t y_step, size_t rows,
                       size_t columns)
{
    const float *from = x;
    float *to = y;
    size_t whole_rows = rows - rows % LANES;
    size_t whole_columns = columns - columns % LANES;

    for (size_t row = 0; row < whole_rows; row += LANES)
        for (size_t column = 0; column < whole_columns; column += LANES)
            transpose_32_4x4(from + row * x_step + column, x_step, to + column * y_step + row,
                             y_step);
    if (whole_columns < columns)
        portable_transpose_32(from + whole_columns, x_step, to + whole_columns * y_step, y_step,
                              whole_rows, columns - whole_columns);
    if (whole_rows < rows)
        portable_transpose_32(from + whole_rows * x_step, x_step, to + whole_rows, y_step,
                              rows - whole_rows, columns);
}

#endif
