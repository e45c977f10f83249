/* Doubles and 64-bit integers. A difference shows what is too small for the tests' tolerance. */
#include "tests/unit/runtime/ops/nodes.h"

#define TOP_BIT "9223372036854775808"
#define MOST_U64 "18446744073709551615"
#define MOST_I64 "9223372036854775807"

TEST(a_softmax_of_doubles_has_their_precision_and_range)
{
    assert_nodes_give("y = Softmax(a);", "f64[2,2] 1e9 1000000001 1e39 0",
                      "f64[2,2] 0.268941421 0.731058579 1 0");
}

TEST(pools_of_doubles_tell_apart_what_floats_cannot)
{
    assert_nodes_give("t,z = MaxPool(a) kernel_shape=[2]; y = Sub(t,b);",
                      "f64[1,1,2] 16777216 16777217; f64[] 16777216", "f64[1,1,1] 1; i64[1,1,1] 1");
    assert_nodes_give("t = AveragePool(a) kernel_shape=[2] pads=[1,0]; y = Sub(t,b);",
                      "f64[1,1,2] 16777217 16777218; f64[] 16777216", "f64[1,1,2] 1 1.5");
}

TEST(convolutions_of_doubles_tell_apart_what_floats_cannot)
{
    const char *inputs = "f64[1,1,3] 16777217 16777216 16777219; f64[1,1,2] 1 -1; f64[1] 0.5";

    assert_nodes_give("t = Conv(a,b); y = Sub(t,c);", inputs, "f64[1,1,2] 0.5 -3.5");
    assert_nodes_give("y = ConvTranspose(a,b,c) pads=[1,1];", inputs, "f64[1,1,2] -0.5 3.5");
}

TEST(a_window_that_does_not_fit_doubles_is_an_error)
{
    assert_nodes_fail("y = Conv(a,b);", "f64[1,1,1] 1; f64[1,1,2] 1 1", INGOT_BAD_MODEL,
                      "out of range");
}

TEST(a_norm_is_computed_in_doubles_for_doubles_or_on_request)
{
    assert_nodes_give("y = LayerNormalization(a,b) epsilon=0.0;",
                      "f64[2] 1e9 1000000001; f64[2] 1 2", "f64[2] -1 2");
    assert_nodes_give("y = LayerNormalization(a,b) stash_type=11;", "f32[2] -1e30 1e30; f32[2] 1 2",
                      "f32[2] -1 2");
}

TEST(an_operator_that_cannot_compute_in_doubles_refuses_them)
{
    assert_nodes_fail("y = RoiAlign(a,b,c);", "f64[1,1,1,1] 1; f64[1,4] 0 0 1 1; i64[1] 0",
                      INGOT_UNSUPPORTED, "(RoiAlign): f64 is not supported");
}

TEST(a_mean_of_long_integers_does_not_wrap)
{
    assert_nodes_give("y = ReduceMean(a) axes=[1] keepdims=0;",
                      "u64[2,2] " TOP_BIT " 0 " MOST_U64 " " MOST_U64,
                      "u64[2] 4611686018427387904 " MOST_U64);
    assert_nodes_give("y = ReduceMean(a) axes=[1] keepdims=0;",
                      "i64[5,2] " MOST_I64 " " MOST_I64 " -" TOP_BIT " -" TOP_BIT " -1 4 1 -4 -1 0",
                      "i64[5] " MOST_I64 " -" TOP_BIT " 1 -1 0");
}

TEST(norms_and_logarithms_of_integers_do_not_wrap)
{
    assert_nodes_give("y = ReduceL2(a); z = ReduceLogSum(a); w = ReduceLogSumExp(a);",
                      "u64[2] " TOP_BIT " 0", "u64[1] " TOP_BIT "; u64[1] 43; u64[1] " TOP_BIT);
    assert_nodes_give("y = ReduceL2(a);", "i64[2] 3000000000000 -4000000000000",
                      "i64[1] 5000000000000");
}

TEST(shrinking_keeps_every_bit_of_an_integer)
{
    assert_nodes_give("y = Shrink(a);", "i64[2] 9007199254740993 0", "i64[2] 9007199254740993 0");
    assert_nodes_give("y = Shrink(a) bias=1.5;", "i64[4] 9007199254740995 -9007199254740995 1 -1",
                      "i64[4] 9007199254740993 -9007199254740993 0 0");
    assert_nodes_give("y = Shrink(a) bias=1.0;", "u64[1] " MOST_U64, "u64[1] 18446744073709551614");
}

TEST(a_power_keeps_the_values_of_both_operands)
{
    assert_nodes_give("y = Pow(a,b);", "f32[] -1; i64[] 16777217", "f32[] -1");
    assert_nodes_give("y = Pow(a,b);", "f32[] 0.5; u64[] " TOP_BIT, "f32[] 0");
    assert_nodes_give("y = Pow(a,b);", "u64[] " TOP_BIT "; f32[] 0.5", "u64[] 3037000499");
    assert_nodes_give("y = Pow(a,b);", "i64[] 3; i32[] 39", "i64[] 4052555153018976267");
}

TEST(the_largest_unsigned_integers_are_not_negative)
{
    assert_nodes_give("opset 9; y = Erf(a);", "u64[] " TOP_BIT, "u64[] 1");
    assert_nodes_give("y = OneHot(a,b,c);", "u64[] " MOST_U64 "; i64[] 2; f32[2] 0 1",
                      "f32[2] 0 0");
}

TEST(a_product_of_integers_may_be_scaled_by_a_fraction)
{
    assert_nodes_give("y = Gemm(a,a,a) alpha=0.5 beta=1.5;", "i32[1,1] 3", "i32[1,1] 9");
}

TEST(integers_that_are_moved_or_added_keep_every_bit)
{
    assert_nodes_give("y = GridSample(a,b) mode='nearest';",
                      "i64[1,1,1,1] 9007199254740993; f32[1,1,1,2] 0 0",
                      "i64[1,1,1,1] 9007199254740993");
    assert_nodes_give("weight s i64[1] 3; weight k i64[1] 2; y = Col2Im(a,s,k);",
                      "i64[1,2,2] 1 9007199254740992 1 2", "i64[1,1,3] 1 9007199254740993 2");
}

TEST(doubles_and_wide_integers_are_interpolated_in_doubles)
{
    const char *nodes =
        "t = Resize(a,,,b) mode='linear' coordinate_transformation_mode='align_corners';"
        "y = Sub(t,c);";

    assert_nodes_give(nodes, "f64[2] 16777217 16777218; i64[1] 3; f64[] 16777216",
                      "f64[3] 1 1.5 2");
    assert_nodes_give(nodes, "i32[2] 2147483645 2147483647; i64[1] 3; i32[] 0",
                      "i32[3] 2147483645 2147483646 2147483647");
}
