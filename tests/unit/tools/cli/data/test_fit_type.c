#include "tests/unit/tools/cli/data/echo.h"

static const struct {
    const char *given;
    const char *port;
    const char *tensor;
} conversions[] = {
    {"f64[3] 0.1 3.4028235e38 -inf", "f32[3]", "f32[3] 0.1 3.4028235e38 -inf"},
    {"f32[1] .25", "f64[1]", "f64[1] .25"},
    {"f32[2] -2 65504", "f16[2]", "f16[2] 0xc000 0x7bff"},
    {"f16[1] 0xc000", "i8[1]", "i8[1] -2"},
    {"i64[2] -128 127", "i8[2]", "i8[2] -128 127"},
    {"u8[2] 0 255", "f32[2]", "f32[2] 0 255"},
    {"bool[2] 1 0", "i64[2]", "i64[2] 1 0"},
    {"f32[2] 1 0", "bool[2]", "bool[2] 1 0"},
    {"u64[1] 9007199254740993", "i64[1]", "i64[1] 9007199254740993"},
    {"f64[0]", "f32[N]", "f32[0]"},
    {"f32[2] 1 2", "f32[N,2]", "f32[1,2] 1 2"},
    {"f32[1,1,2] 1 2", "f32[N]", "f32[2] 1 2"},
    {"f32[2,1] 1 2", "f32[N]", "f32[2] 1 2"},
    {"f32[2,2] 1 2 3 4", "f32[N,1,2]", "f32[2,1,2] 1 2 3 4"},
    {"f32[2,2] 1 2 3 4", "f32[N,1,H,W]", "f32[1,1,2,2] 1 2 3 4"},
    {"f32[1,1,2] 1 2", "f32[N,1,H,W]", "f32[1,1,1,2] 1 2"},
    {"i32[1] 5", "i64[]", "i64[] 5"},
};

LOOP_TEST(an_array_is_converted_by_value_and_gains_or_loses_axes_of_one, COUNT_OF(conversions))
{
    given_npy("x.npy", conversions[_i].given);
    assert_read_as(conversions[_i].port, "x.npy", conversions[_i].tensor, NULL);
}

static const struct {
    const char *given;
    const char *port;
    const char *words;
} refusals[] = {
    {"f64[2,2] 1 2 1e39 4", "f32[2,2]", "x.npy: element [1,0]: 1e+39 does not fit \"x\""},
    {"i32[1] 65520", "f16[1]", "65520 does not fit"},
    {"f32[2] 1 2.5", "i64[2]", "element [1]: 2.5 does not fit \"x\", whose type is i64"},
    {"f32[1] nan", "i32[1]", "nan does not fit"},
    {"f32[1] inf", "u64[1]", "inf does not fit"},
    {"f64[1] 9223372036854775808", "i64[1]", "does not fit"},
    {"i64[1] -1", "u8[1]", "-1 does not fit \"x\", whose type is u8: whole numbers from 0 to 255"},
    {"i16[1] -129", "i8[1]", "from -128 to 127"},
    {"u64[1] 0xffffffffffffffff", "i64[1]", "18446744073709551615 does not fit"},
    {"f32[2,2,1] 1 2 3 4", "f32[N,1,H,W]", "expected f32[N,1,H,W], got f32[2,2,1]"},
    {"u8[1] 2", "bool[1]", "from 0 to 1"},
    {"f32[2,3] 1 2 3 4 5 6", "f32[1,3,2]", "expected f32[1,3,2], got f32[2,3]"},
};

LOOP_TEST(what_would_change_is_refused, COUNT_OF(refusals))
{
    given_npy("x.npy", refusals[_i].given);
    assert_not_read(refusals[_i].port, "x.npy", refusals[_i].words);
}
