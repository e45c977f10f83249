#include "compare.h"

#include <math.h>
#include <string.h>

#define TOLERANCE 1e-4

static double real_at(const ingot_tensor *tensor, size_t index)
{
    return tensor->type == INGOT_F32 ? ((const float *)tensor->data)[index]
                                     : ((const double *)tensor->data)[index];
}

static void compare_reals(script *reader, const ingot_tensor *actual, const ingot_tensor *expected)
{
    size_t count = expected->bytes * 8 / ingot_type_bits(expected->type);
    double largest = 0;

    for (size_t i = 0; i < count; i++)
        if (isfinite(real_at(expected, i)))
            largest = fmax(largest, fabs(real_at(expected, i)));
    for (size_t i = 0; i < count; i++) {
        double got = real_at(actual, i);
        double wanted = real_at(expected, i);

        if (!(got == wanted || fabs(got - wanted) <= TOLERANCE * largest ||
              (isnan(got) && isnan(wanted))))
            script_fail(reader, "element %zu: expected %.9g, got %.9g", i, wanted, got);
    }
}

static void compare_codes(script *reader, const ingot_tensor *actual, const ingot_tensor *expected)
{
    const uint8_t *got = actual->data;
    const uint8_t *wanted = expected->data;

    for (size_t i = 0; i < expected->bytes; i++)
        if (got[i] != wanted[i])
            script_fail(reader, "byte %zu: expected %d, got %d", i, wanted[i], got[i]);
}

void compare_with_script(script *reader, const ingot_tensor *actual)
{
    ingot_tensor expected = script_tensor(reader);

    if (actual->type != expected.type || actual->rank != expected.rank ||
        actual->bytes != expected.bytes ||
        memcmp(actual->shape, expected.shape, (size_t)expected.rank * sizeof(int64_t)) != 0)
        script_fail(reader, "expected that type and shape, got %s of rank %d in %zu bytes",
                    ingot_type_name(actual->type), (int)actual->rank, actual->bytes);
    if (expected.type == INGOT_F32 || expected.type == INGOT_F64)
        compare_reals(reader, actual, &expected);
    else
        compare_codes(reader, actual, &expected);
}
