#include "formats/base/small_float.h"

#include <math.h>

#include "tests/unit/support/process.h"

typedef enum { LIKE_IEEE, LAST_IS_NAN, MINUS_ZERO_IS_NAN, ALL_FINITE } special_values;

typedef struct {
    ingot_type type;
    int fraction_bits;
    int bias;
    special_values specials;
    double largest;
    double overflow;
} definition;

static const definition definitions[] = {
    {INGOT_F16, 10, 15, LIKE_IEEE, 65504, INFINITY},
    {INGOT_BF16, 7, 127, LIKE_IEEE, 0x1.fep127, INFINITY},
    {INGOT_F8E4M3FN, 3, 7, LAST_IS_NAN, 448, NAN},
    {INGOT_F8E4M3FNUZ, 3, 8, MINUS_ZERO_IS_NAN, 240, NAN},
    {INGOT_F8E5M2, 2, 15, LIKE_IEEE, 57344, INFINITY},
    {INGOT_F8E5M2FNUZ, 2, 16, MINUS_ZERO_IS_NAN, 57344, NAN},
    {INGOT_F4E2M1, 1, 1, ALL_FINITE, 6, 6},
};

/* What a pattern without its sign would be if none were special. */
static double plain_value(const definition *format, unsigned pattern)
{
    int exponent = (int)(pattern >> format->fraction_bits);
    double fraction = ldexp(pattern % (1u << format->fraction_bits), -format->fraction_bits);

    return exponent ? ldexp(1 + fraction, exponent - format->bias)
                    : ldexp(fraction, 1 - format->bias);
}

static bool is_same(double a, double b)
{
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

static double rounded(ingot_type type, double x)
{
    return small_float_decode(type, small_float_encode(type, x));
}

LOOP_TEST(every_pattern_has_its_defined_value, COUNT_OF(definitions))
{
    const definition *format = &definitions[_i];
    unsigned sign = 1u << (ingot_type_bits(format->type) - 1);

    ck_assert(small_float_largest(format->type) == format->largest);
    for (unsigned bits = 0; bits < 2 * sign; bits++) {
        double value = plain_value(format, bits % sign);
        if (value > format->largest || (format->specials == MINUS_ZERO_IS_NAN && bits == sign))
            value = format->specials == LIKE_IEEE && !(bits % (1u << format->fraction_bits))
                        ? INFINITY
                        : NAN;
        value = bits & sign ? -value : value;
        REQUIRE(is_same(small_float_decode(format->type, bits), value));
        REQUIRE(is_same(rounded(format->type, value), value));
    }
}

LOOP_TEST(numbers_round_to_the_nearest_and_ties_to_even, COUNT_OF(definitions))
{
    const definition *format = &definitions[_i];

    for (unsigned bits = 0; plain_value(format, bits) <= format->largest; bits++) {
        double low = plain_value(format, bits);
        double middle = (low + plain_value(format, bits + 1)) / 2;
        double high = low == format->largest ? format->overflow : plain_value(format, bits + 1);
        REQUIRE(is_same(rounded(format->type, nextafter(middle, 0)), low));
        REQUIRE(is_same(rounded(format->type, middle), bits % 2 ? high : low));
        REQUIRE(is_same(rounded(format->type, -nextafter(middle, INFINITY)), -high));
    }
    ck_assert(is_same(rounded(format->type, 1e300), format->overflow));
    ck_assert(is_same(rounded(format->type, -INFINITY), -format->overflow));
    ck_assert(is_same(rounded(format->type, -1e-300),
                      format->specials == MINUS_ZERO_IS_NAN ? 0.0 : -0.0));
}

TEST(a_bare_exponent_is_a_power_of_two_and_rounds_up)
{
    for (unsigned bits = 0; bits < 255; bits++) {
        double power = ldexp(1, (int)bits - 127);
        REQUIRE(small_float_decode(INGOT_F8E8M0, bits) == power);
        REQUIRE(small_float_encode(INGOT_F8E8M0, power) == bits);
        REQUIRE(small_float_encode(INGOT_F8E8M0, nextafter(power, INFINITY)) == bits + 1);
    }
    ck_assert(isnan(small_float_decode(INGOT_F8E8M0, 255)));
    ck_assert_uint_eq(small_float_encode(INGOT_F8E8M0, 0), 0);
}
