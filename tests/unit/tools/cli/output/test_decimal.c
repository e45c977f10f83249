#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/support/process.h"
#include "tools/cli/output/decimal.h"

static const struct {
    float number;
    const char *text;
} floats[] = {
    {0, "0.0"},
    {-0.0f, "-0.0"},
    {1, "1.0"},
    {-0.5f, "-0.5"},
    {0.1f, "0.100000001"},
    {1000, "1000.0"},
    {123.25f, "123.25"},
    {16777216, "16777216.0"},
    {1e8f, "1.0e+8"},
    {0x1p-13f, "0.000122070312"},
    {0x1p-14f, "6.10351562e-5"},
    {FLT_MAX, "3.40282347e+38"},
    {-0x1p-149f, "-1.40129846e-45"},
    {NAN, "null"},
    {-INFINITY, "null"},
};

LOOP_TEST(a_float_is_a_json_number_with_a_point, COUNT_OF(floats))
{
    char text[DECIMAL_BYTES];

    *format_float(text, floats[_i].number) = '\0';
    ck_assert_str_eq(text, floats[_i].text);
}

static void require_round_trip(float number)
{
    char text[DECIMAL_BYTES];

    *format_float(text, number) = '\0';
    REQUIRE(strtof(text, NULL) == number && (float)strtod(text, NULL) == number);
}

TEST(floats_of_every_size_read_back_the_same)
{
    for (uint32_t bits = 0; bits < 0x7F800000; bits += 7919) {
        float number = 0;
        memcpy(&number, &bits, sizeof number);
        require_round_trip(bits % 2 ? number : -number);
    }
}

TEST(floats_around_powers_of_ten_read_back_the_same)
{
    for (int exponent = -44; exponent <= 38; exponent++) {
        float power = (float)pow(10, exponent);
        require_round_trip(nextafterf(power, 0));
        require_round_trip(power);
        require_round_trip(nextafterf(power, INFINITY));
    }
}

TEST(integers_have_all_their_digits)
{
    char text[4 * DECIMAL_BYTES];

    *format_integer(format_integer(format_integer(text, 0), 10), UINT64_MAX) = '\0';
    ck_assert_str_eq(text, "01018446744073709551615");
}
