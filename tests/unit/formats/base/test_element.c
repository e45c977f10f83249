#include <math.h>

#include "formats/base/element.h"
#include "formats/base/shape.h"
#include "tests/unit/support/models.h"

typedef struct {
    ingot_type type;
    int fraction_bits;
    int bias;
    unsigned infinity;
} short_format;

static const short_format formats[] = {{INGOT_F16, 10, 15, 0x7c00}, {INGOT_BF16, 7, 127, 0x7f80}};

/* By IEEE 754's definition, but with the infinity taken as the next number. */
static double size_of(const short_format *format, unsigned bits)
{
    int exponent = (int)(bits >> format->fraction_bits);
    double fraction = ldexp(bits % (1u << format->fraction_bits), -format->fraction_bits);

    return exponent ? ldexp(1 + fraction, exponent - format->bias)
                    : ldexp(fraction, 1 - format->bias);
}

static void assert_encodes(const short_format *format, double size, unsigned expected)
{
    uint16_t bits[2];

    elements_convert(INGOT_F64, (double[]){size, -size}, format->type, bits, 2);
    if (bits[0] != expected || bits[1] != (expected | 0x8000))
        ck_abort_msg("%a: expected %#x, got %#x and %#x", size, expected, bits[0], bits[1]);
}

LOOP_TEST(every_short_float_has_the_value_of_its_definition, COUNT_OF(formats))
{
    const short_format *format = &formats[_i];
    uint16_t *patterns = test_allocate(65536 * sizeof *patterns);
    float *values = test_allocate(65536 * sizeof *values);

    for (unsigned bits = 0; bits < 65536; bits++)
        patterns[bits] = (uint16_t)bits;
    elements_convert(format->type, patterns, INGOT_F32, values, 65536);
    for (unsigned bits = 0; bits < 65536; bits++) {
        unsigned low = bits & 0x7fff;
        double size = low == format->infinity ? INFINITY : size_of(format, low);
        bool has_sign = signbit(values[bits]) != 0;
        bool is_equal = fabsf(values[bits]) == size && has_sign == (bits != low);
        if (low > format->infinity ? !isnan(values[bits]) : !is_equal)
            ck_abort_msg("%#x gave %a", bits, values[bits]);
    }
}

LOOP_TEST(short_floats_round_to_the_nearest_and_ties_to_even, COUNT_OF(formats))
{
    const short_format *format = &formats[_i];

    for (unsigned bits = 0; bits < format->infinity; bits++) {
        double middle = (size_of(format, bits) + size_of(format, bits + 1)) / 2;
        assert_encodes(format, size_of(format, bits), bits);
        assert_encodes(format, nextafter(middle, 0), bits);
        assert_encodes(format, middle, bits + bits % 2);
        assert_encodes(format, nextafter(middle, INFINITY), bits + 1);
    }
}

LOOP_TEST(short_floats_overflow_to_infinity_and_keep_nan, COUNT_OF(formats))
{
    const short_format *format = &formats[_i];
    uint16_t bits = 0;

    assert_encodes(format, size_of(format, format->infinity), format->infinity);
    assert_encodes(format, 1e300, format->infinity);
    assert_encodes(format, INFINITY, format->infinity);
    assert_encodes(format, 1e-310, 0);
    elements_convert(INGOT_F32, &(float){NAN}, format->type, &bits, 1);
    ck_assert_uint_gt(bits & 0x7fff, format->infinity);
}

static const char *const conversions[] = {
    "f32[5] 1.9 -1.9 .5 -.5 nan; i32[5] 1 -1 0 0 0",
    "f64[3] inf -inf 1e19; i64[3] 0x7fffffffffffffff 0x8000000000000000 0x7fffffffffffffff",
    "f64[2] 1e19 1e30; u64[2] 10000000000000000000 0xffffffffffffffff",
    "f32[4] 0 -0 .1 nan; bool[4] 0 0 1 1",
    "i32[4] 256 -1 128 0; i8[4] 0 -1 -128 0",
    "i32[2] 256 0; bool[2] 1 0",
    "bool[3] 0 1 7; f32[3] 0 1 1",
    "i8[2] -1 127; u64[2] -1 127",
    "u8[1] 255; i16[1] 255",
    "i16[1] -2; f64[1] -2",
    "u16[1] 65535; i32[1] 65535",
    "u32[1] 4294967295; i64[1] 4294967295",
    "i32[3] 2049 2051 70000; f16[3] 0x6800 0x6802 0x7c00",
    "u64[1] 0xffffffffffffffff; f32[1] 0x1p64",
    "i64[2] 0x8000000000000000 0x20000000000001; f64[2] -0x1p63 0x1p53",
    /* Just past a tie, by less than a double can tell. */
    "i64[2] 0x1000001000000001 0x1000001000000000; f32[2] 0x1.000002p60 0x1p60",
    "i64[1] -0x1000001000000001; f32[1] -0x1.000002p60",
    "u64[1] 0x8080000000000001; bf16[1] 0x5f01",
};

LOOP_TEST(elements_convert_between_types, COUNT_OF(conversions))
{
    tensor_list pair = tensors_from_text(conversions[_i]);
    const ingot_tensor *from = &pair.items[0];
    ingot_tensor result = pair.items[1];
    void *to = test_allocate(result.bytes);

    elements_convert(from->type, from->data, result.type, to, (size_t)from->shape[0]);
    result.data = to;
    assert_tensors_match(&result, &pair.items[1], 0);
}
