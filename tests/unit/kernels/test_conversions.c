#include <math.h>

#include "tests/unit/kernels/fixed_reference.h"

enum { X_SLOT, Y_SLOT, OTHER_SLOT };

/* The scale is a power of two, so that the definitions are exact and ties are common. */
static quantization random_coding(size_t turn)
{
    bool is_signed = turn & 1;

    return (quantization){0.25f, random_between(0, 255) - (is_signed ? 128 : 0), is_signed,
                          turn & 2};
}

static int byte_at(const quantization *parameters, const int8_t *bytes, size_t i)
{
    return parameters->is_signed ? bytes[i] : (uint8_t)bytes[i];
}

static int16_t *guarded_halves(size_t slot, size_t count)
{
    return (void *)guarded_bytes(slot, count * sizeof(int16_t));
}

static void assert_quantizes(const kernel_set *set, quantization parameters, size_t count)
{
    float *x = guarded_floats(X_SLOT, count);
    int8_t *y = guarded_bytes(Y_SLOT, count);
    double least = parameters.is_signed ? INT8_MIN : 0;

    for (size_t i = 0; i < count; i++)
        x[i] = i % 11 == 5 ? NAN : (float)random_between(-1200, 1200) / 16;
    set->quantize_8(&parameters, x, y, count);
    for (size_t i = 0; i < count; i++) {
        double steps = (double)x[i] / parameters.scale;
        double byte = (parameters.ties_away ? round(steps) : rint(steps)) + parameters.zero;
        assert_byte(byte_at(&parameters, y, i), (int)fmin(fmax(byte, least), least + UINT8_MAX),
                    set->name, i);
    }
}

LOOP_TEST(floats_of_any_count_become_the_nearest_bytes, kernel_set_count())
{
    kernel_set set = kernel_set_at((size_t)_i);

    for (size_t each = 0, count = 0; (count = edge_length(each)); each++)
        for (size_t turn = 0; turn < 4; turn++)
            assert_quantizes(&set, random_coding(turn), count);
}

LOOP_TEST(bytes_of_any_count_lose_their_zero_point, kernel_set_count())
{
    kernel_set set = kernel_set_at((size_t)_i);

    for (size_t turn = 0, count = 0; (count = edge_length(turn / 2)); turn++) {
        quantization parameters = random_coding(turn);
        const int8_t *x = guarded_bytes(X_SLOT, count);
        float *floats = guarded_floats(Y_SLOT, count);
        int16_t *halves = guarded_halves(OTHER_SLOT, count);

        set.dequantize_8(&parameters, x, floats, count);
        set.widen_8(&parameters, x, halves, count);
        for (size_t i = 0; i < count; i++) {
            int centered = byte_at(&parameters, x, i) - parameters.zero;
            assert_near(floats[i], centered * (double)parameters.scale, 0, set.name);
            assert_near(halves[i], centered, 0, set.name);
        }
    }
}

LOOP_TEST(products_of_halves_of_any_count_are_added_exactly, kernel_set_count())
{
    kernel_set set = kernel_set_at((size_t)_i);

    for (size_t each = 0, count = 0; (count = edge_length(each)); each++) {
        const int16_t *a = guarded_halves(X_SLOT, count);
        const int16_t *b = guarded_halves(OTHER_SLOT, count);
        int32_t *sums = guarded_words(Y_SLOT, count);

        for (size_t i = 0; i < count; i++)
            sums[i] = (int32_t)i;
        set.multiply_add_i16(a, b, sums, count);
        for (size_t i = 0; i < count; i++)
            assert_near(sums[i], (double)a[i] * b[i] + (double)i, 0, set.name);
    }
}
