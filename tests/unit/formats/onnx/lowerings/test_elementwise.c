#include "tests/unit/runtime/ops/nodes.h"

TEST(clip_takes_its_bounds_from_attributes_or_from_either_input)
{
    assert_nodes_give("y = Clip(a,,b); z = Clip(a,b); w = Clip(a);", "f32[3] -9 3 9; f32[] 6",
                      "f32[3] -9 3 6; f32[3] 6 6 9; f32[3] -9 3 9");
    assert_nodes_give("opset 6; y = Clip(a) min=-1.0; z = Clip(a) max=1.0;", "f32[3] -9 nan 9",
                      "f32[3] -1 nan 9; f32[3] -9 nan 1");
    assert_nodes_give("y = Clip(a,b,c); z = Relu(a);", "i8[3] -9 3 9; i8[] -1; i8[] 4",
                      "i8[3] -1 3 4; i8[3] 0 3 9");
    assert_nodes_give("y = Clip(a,b,c);", "f32[2] 0 9; f32[] 5; f32[] 2", "f32[2] 2 2");
}

TEST(early_opsets_line_an_operand_up_with_an_axis)
{
    assert_nodes_give("opset 6; y = Add(a,b) broadcast=1 axis=0;"
                      "z = Greater(a,b) broadcast=1 axis=0;",
                      "f32[2,2] 1 2 3 4; f32[2] 1 3", "f32[2,2] 2 3 6 7; bool[2,2] 0 1 0 1");
    assert_nodes_give("opset 6; y = PRelu(a,b);", "f32[1,2,2] -1 1 -1 -2; f32[2] 2 3",
                      "f32[1,2,2] -2 1 -3 -6");
}

TEST(small_integers_wrap_after_every_node)
{
    assert_nodes_give("s = Add(a,b); y = Div(s,b); z = Sub(b,a);", "u8[1] 200; u8[1] 100",
                      "u8[1] 0; u8[1] 156");
    assert_nodes_give("y = Mul(a,a); z = Abs(a);", "i8[2] -128 12", "i8[2] 0 -112; i8[2] -128 12");
    assert_nodes_give("y = Less(a,b);", "u32[1] 0xffffffff; u32[1] 1", "bool[1] 0");
}

TEST(unsigned_64_bit_integers_keep_their_order)
{
    assert_nodes_give("y = Less(a,b); z = GreaterOrEqual(a,b); w = Equal(a,b);",
                      "u64[2] 0xffffffffffffffff 1; u64[] 2",
                      "bool[2] 0 1; bool[2] 1 0; bool[2] 0 0");
    assert_nodes_give("y = Max(a,b); z = Min(a,b); w = Clip(a,,b);",
                      "u64[2] 0xffffffffffffffff 1; u64[] 2",
                      "u64[2] 0xffffffffffffffff 2; u64[2] 2 1; u64[2] 2 1");
}

TEST(short_floats_are_computed_as_floats)
{
    assert_nodes_give("s = Add(a,a); y = Mul(s,a); z = Less(a,s);", "f16[2] 0x3c00 0xc000",
                      "f16[2] 0x4000 0x4800; bool[2] 1 0");
    assert_nodes_give("y = Sqrt(a);", "bf16[1] 0x4080", "bf16[1] 0x4000");
}

TEST(a_power_has_the_type_of_its_base)
{
    assert_nodes_give("y = Pow(a,b); z = Pow(b,a);", "i32[1] 4; f32[1] .5",
                      "i32[1] 2; f32[1] .0625");
}

TEST(variadic_operators_take_any_number_of_inputs)
{
    assert_nodes_give("y = Sum(a,b,c); z = Mean(a,b,c); w = Max(a);",
                      "f32[2] 1 4; f32[] 2; f32[1] 3", "f32[2] 6 9; f32[2] 2 3; f32[2] 1 4");
}

TEST(composite_activations_match_their_definitions)
{
    assert_nodes_give("y = LeakyRelu(a); z = LeakyRelu(a) alpha=2.0; w = LeakyRelu(a) alpha=-1.0;",
                      "f32[2] -2 3", "f32[2] -.02 3; f32[2] -4 3; f32[2] 2 3");
    assert_nodes_give("y = HardSigmoid(a); z = Reciprocal(a);", "f64[3] -4 1 4",
                      "f64[3] 0 .7 1; f64[3] -.25 1 .25");
    assert_nodes_give("y = Erf(a);", "i32[2] 0 9", "i32[2] 0 1");
    assert_nodes_fail("opset 20; y = Gelu(a) approximate='fast';", "f32[] 1", INGOT_UNSUPPORTED,
                      "approximate = \"fast\" is not supported");
}

TEST(special_values_are_recognized)
{
    assert_nodes_give(
        "y = Sign(a); z = IsNaN(a); w = IsInf(a) detect_negative=0 detect_positive=0;",
        "f64[3] nan -inf 0", "f64[3] nan -1 0; bool[3] 1 0 0; bool[3] 0 0 0");
    assert_nodes_give("opset 20; s = Add(a,a); y = IsInf(s);", "f16[2] 0x7bff 0x3c00",
                      "bool[2] 1 0");
}

TEST(a_bound_that_is_nan_clips_everything_to_nan)
{
    assert_nodes_give("y = Clip(a,b,c); z = Clip(a,c,b); w = Clip(a,c);",
                      "f32[2] 0.5 -3; f32[] 0; f32[] nan",
                      "f32[2] nan nan; f32[2] nan nan; f32[2] nan nan");
    assert_nodes_give("y = Clip(a,,b);", "f64[1] 0.5; f64[] nan", "f64[1] nan");
}

TEST(shifts_bring_in_zeros_and_may_pass_the_width)
{
    const char *nodes = "y = BitShift(a,b) direction='LEFT'; z = BitShift(a,b) direction='RIGHT';";

    assert_nodes_give(nodes, "u8[] 129; u8[3] 1 8 200", "u8[3] 2 0 0; u8[3] 64 0 0");
    assert_nodes_give(nodes, "u64[] 0x8000000000000001; u64[2] 63 64",
                      "u64[2] 0x8000000000000000 0; u64[2] 1 0");
    assert_nodes_fail(nodes, "i8[] -1; i8[] 1", INGOT_UNSUPPORTED, "only unsigned");
}

TEST(bits_need_suitable_types)
{
    assert_nodes_fail("y = BitwiseAnd(a,a);", "f32[] 1", INGOT_UNSUPPORTED, "expected i64");
    assert_nodes_fail("opset 26; y = BitCast(a) to=7;", "f32[] 1", INGOT_BAD_MODEL, "same width");
}
