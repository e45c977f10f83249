#include "tests/unit/tools/cli/data/echo.h"

static const struct {
    const char *text;
    const char *port;
    const char *tensor;
} readings[] = {
    {"[[1, 2.5], [-3e0, true]]", "f32[N,2]", "f32[2,2] 1 2.5 -3 1"},
    {"\uFEFF [1,\r\n2]\r\n", "f32[N,M]", "f32[1,2] 1 2"},
    {"[1, 2, 3, 4]", "f32[N,2]", "f32[2,2] 1 2 3 4"},
    {"[1, 2, 3, 4]", "u8[1,2,2,1]", "u8[1,2,2,1] 1 2 3 4"},
    {"[[1, 2, 3, 4]]", "f32[N,2,2]", "f32[1,2,2] 1 2 3 4"},
    {"[[[1], [2]]]", "f32[N,M]", "f32[2,1] 1 2"},
    {"[]", "f32[N,2]", "f32[0,2]"},
    {"16000", "i64[]", "i64[] 16000"},
    {"{\"x\": 5}", "f32[1,1]", "f32[1,1] 5"},
    {"[9007199254740993, \"7\"]", "i64[2]", "i64[2] 9007199254740993 7"},
    {"[0.1, 1.7976931348623157e308, -Infinity]", "f64[3]",
     "f64[3] 0.1 1.7976931348623157e308 -inf"},
};

LOOP_TEST(numbers_take_their_inputs_type_and_shape, COUNT_OF(readings))
{
    given_text("t.json", readings[_i].text);
    assert_read_as(readings[_i].port, "t.json", readings[_i].tensor, NULL);
}

static const struct {
    const char *text;
    const char *words;
} faults[] = {
    {"[[1, 2],\n [3]]", "line 2, column 2: this array has a length of 1, but the first has 2"},
    {"[[1, 2], 3]", "line 1, column 10: expected an array of 2"},
    {"[1, [2]]", "line 1, column 5: expected a number, got an array"},
    {"[1, null]", "line 1, column 5: expected a number, got null"},
    {"[{\"a\": 1}]", "expected a number, got an object"},
    {"[1, \"1,234\"]", "\"1,234\" is not a number"},
    {"[1, \"\\u00e9\"]", "\"é\" is not a number"},
    {"{\"x\":\n[1, 2.5]}", "t.json: \"x\": line 2, column 5: 2.5 does not fit"},
    {"[1 2]", "t.json: line 1, column 4: expected ',' or ']'"},
    {"[[1], [2]]", "it has 2 rows of 1 number, but \"x\" is i32[N,2]"},
    {"[1, 2, 3]", "it has 3 numbers, but \"x\" is i32[N,2]"},
    {"[[[[[[[[[1]]]]]]]]]", "deeper than the limit of 8"},
    {"{\"x\": [1, 2], \"x\": [1, 2]}", "given twice"},
};

LOOP_TEST(a_fault_is_named_with_its_place, COUNT_OF(faults))
{
    given_text("t.json", faults[_i].text);
    assert_not_read("i32[N,2]", "t.json", faults[_i].words);
}
