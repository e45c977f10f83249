#include <math.h>
#include <string.h>

#include "tests/unit/kernels/fixtures.h"

static double defined(activation_kind kind, double x)
{
    const double values[ACTIVATION_COUNT] = {
        [ACTIVATION_EXP] = (float)exp(x),
        [ACTIVATION_ERF] = erf(x),
        [ACTIVATION_TANH] = tanh(x),
        [ACTIVATION_SIGMOID] = (1 + tanh(x / 2)) / 2,
        [ACTIVATION_GELU] = x * (1 + erf(x / sqrt(2))) / 2,
        [ACTIVATION_GELU_TANH] = x * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x))) / 2,
        [ACTIVATION_SILU] = x * (1 + tanh(x / 2)) / 2,
        [ACTIVATION_HARD_SWISH] = x * fmin(fmax(x + 3, 0), 6) / 6,
        [ACTIVATION_SOFTPLUS] = x > 100 ? x : log(1 + exp(x))};

    return values[kind];
}

#define EVERY_KIND_AND_SET (ACTIVATION_COUNT * kernel_set_count())

LOOP_TEST(activations_match_the_definition_and_work_in_place, EVERY_KIND_AND_SET)
{
    kernel_set set = kernel_set_at((size_t)_i / ACTIVATION_COUNT);
    activation_kind kind = (activation_kind)(_i % ACTIVATION_COUNT);

    for (size_t each = 0, count = 0; (count = edge_length(each)); each++) {
        float *x = guarded_floats(0, count);
        float *y = guarded_floats(1, count);
        for (size_t i = 0; i < count; i++)
            x[i] *= i % 4 ? 10 : 100;
        set.activation_f32(kind, x, y, count);
        for (size_t i = 0; i < count; i++)
            assert_near(y[i], defined(kind, x[i]), 2e-6, set.name);
        set.activation_f32(kind, x, x, 1);
        set.activation_f32(kind, x + 1, x + 1, count - 1);
        ck_assert_int_eq(memcmp((void *)x, (void *)y, count * sizeof *x), 0);
    }
}

LOOP_TEST(activations_take_extreme_values_in_every_lane, EVERY_KIND_AND_SET)
{
    static const float extremes[] = {0,     11,    -11,    90,       -90, 1e4f,
                                     -1e4f, 3e38f, -3e38f, INFINITY, NAN};
    kernel_set set = kernel_set_at((size_t)_i / ACTIVATION_COUNT);
    activation_kind kind = (activation_kind)(_i % ACTIVATION_COUNT);

    for (size_t count = 1; count <= 33; count++) {
        for (size_t each = 0; each < count * COUNT_OF(extremes); each++) {
            float *x = guarded_floats(0, count);
            x[each % count] = extremes[each / count];
            set.activation_f32(kind, x, x, count);
            assert_near(x[each % count], defined(kind, extremes[each / count]), 1e-5, set.name);
        }
    }
}
