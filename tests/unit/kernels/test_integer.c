#include <math.h>

#include "tests/unit/kernels/fixtures.h"

LOOP_TEST(quantizing_saturates_and_rounds_ties_as_asked, kernel_set_count())
{
    static const float x[] = {1, 3, 5, -1, -3, 1e30f, -INFINITY, NAN, 5};
    static const int8_t wanted[2][9] = {{1, 3, 3, 1, -1, 127, -128, -128, 3},
                                        {2, 3, 4, 0, -1, 127, -128, -128, 4}};
    kernel_set set = kernel_set_at((size_t)_i);
    int8_t y[9];

    for (int away = 0; away < 2; away++) {
        set.quantize_8(&(quantization){2, 1, true, away}, x, y, sizeof y);
        ck_assert_mem_eq(y, wanted[away], sizeof y);
    }
}

LOOP_TEST(bounds_widen_to_the_extremes_wherever_they_lie, kernel_set_count())
{
    kernel_set set = kernel_set_at((size_t)_i);

    for (size_t each = 0, count = 0; (count = edge_length(each)); each++) {
        for (size_t at = 0; at < count; at++) {
            float *x = guarded_floats(0, count);
            float bounds[2] = {-2, 0};

            x[0] = NAN;
            x[at] = 5;
            set.bounds_f32(x, count, bounds);
            assert_near(bounds[0], -2, 0, set.name);
            assert_near(bounds[1], 5, 0, set.name);
        }
    }
}
