#include "tests/unit/kernels/fixtures.h"

LOOP_TEST(transposes_move_every_element_and_leave_the_gaps, kernel_set_count())
{
    kernel_set set = kernel_set_at((size_t)_i);

    for (size_t rows = 1; rows <= 35; rows++) {
        for (size_t columns = 1; columns <= 35; columns++) {
            size_t count = columns * (rows + 1) - 1;
            const float *x = guarded_floats(0, rows * (columns + 2) - 2);
            float *y = guarded_floats(1, count);
            for (size_t i = 0; i < count; i++)
                y[i] = 7;
            set.transpose_32(x, columns + 2, y, rows + 1, rows, columns);
            for (size_t i = 0; i < count; i++) {
                size_t row = i % (rows + 1);
                assert_near(y[i], row < rows ? x[row * (columns + 2) + i / (rows + 1)] : 7, 0,
                            set.name);
            }
        }
    }
}

LOOP_TEST(three_planes_become_dense_pixels, kernel_set_count())
{
    kernel_set set = kernel_set_at((size_t)_i);

    for (size_t pixels = 1; pixels <= 19; pixels++) {
        const float *x = guarded_floats(0, 3 * (pixels + 2) - 2);
        float *y = guarded_floats(1, 3 * pixels);
        set.transpose_32(x, pixels + 2, y, 3, 3, pixels);
        for (size_t i = 0; i < 3 * pixels; i++)
            assert_near(y[i], x[i % 3 * (pixels + 2) + i / 3], 0, set.name);
    }
}
