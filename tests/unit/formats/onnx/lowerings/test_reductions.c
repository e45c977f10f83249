#include "tests/unit/runtime/ops/nodes.h"

TEST(softmax_flattens_before_opset_13)
{
    assert_nodes_give("opset 11; s = Softmax(a); y = ReduceMax(s) keepdims=0; z = Shape(s);",
                      "f32[2,3,4] 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0",
                      "f32[] .08333333; i64[3] 2 3 4");
    assert_nodes_give("opset 12; y = Softmax(a); z = LogSoftmax(a);", "f32[1,2,2] 0 0 0 0",
                      "f32[1,2,2] .25 .25 .25 .25;"
                      "f32[1,2,2] -1.3862944 -1.3862944 -1.3862944 -1.3862944");
    assert_nodes_give("opset 13; y = Softmax(a);", "f32[1,2,2] 0 0 0 0", "f32[1,2,2] .5 .5 .5 .5");
}

TEST(log_softmax_does_not_overflow)
{
    assert_nodes_give("y = LogSoftmax(a);", "f32[2] 1000 0", "f32[2] 0 -1000");
}

TEST(norms_take_floats_and_integers)
{
    assert_nodes_give("y = ReduceL1(a); z = ReduceL2(a); w = ReduceSumSquare(a);", "f32[2] -3 4",
                      "f32[1] 7; f32[1] 5; f32[1] 25");
    assert_nodes_give("y = ReduceL1(a); z = ReduceL2(a);", "i32[2] -3 4", "i32[1] 7; i32[1] 5");
}

TEST(extremes_take_booleans)
{
    assert_nodes_give("opset 20; y = ReduceMax(a,b); z = ReduceMin(a,b);",
                      "bool[3,2] 0 0 0 1 1 1; i64[1] 1", "bool[3,1] 0 1 1; bool[3,1] 0 0 1");
    assert_nodes_give("opset 20; y = ReduceMax(a); z = ReduceMin(a);", "bool[0]",
                      "bool[1] 0; bool[1] 1");
}

TEST(global_pools_cover_the_spatial_axes)
{
    assert_nodes_give("y = GlobalAveragePool(a); z = GlobalMaxPool(a);", "f32[1,2,1,2] 1 3 -4 -8",
                      "f32[1,2,1,1] 2 -6; f32[1,2,1,1] 3 -4");
}

TEST(extremes_of_unsigned_64_bit_integers_keep_their_order)
{
    assert_nodes_give("y = ReduceMax(a); z = ReduceMin(a); w = ArgMax(a);",
                      "u64[2] 1 0x8000000000000000",
                      "u64[1] 0x8000000000000000; u64[1] 1; i64[1] 1");
}

TEST(the_extreme_of_no_integers_is_the_limit_of_their_type)
{
    const char *nodes = "y = ReduceMax(a); z = ReduceMin(a);";

    assert_nodes_give(nodes, "i8[0]", "i8[1] -128; i8[1] 127");
    assert_nodes_give(nodes, "i32[0]", "i32[1] -2147483648; i32[1] 2147483647");
    assert_nodes_give(nodes, "u8[0]", "u8[1] 0; u8[1] 255");
    assert_nodes_give(nodes, "u64[0]", "u64[1] 0; u64[1] 0xffffffffffffffff");
}

TEST(log_sum_exp_does_not_overflow)
{
    assert_nodes_give("y = ReduceLogSumExp(a) axes=[1] keepdims=0;",
                      "f32[3,2] 1000 1000 -inf -inf inf 0", "f32[3] 1000.6931 -inf inf");
}

TEST(hardmax_marks_the_first_greatest_and_flattens_before_opset_13)
{
    assert_nodes_give("opset 11; y = Hardmax(a);", "f32[1,2,2] 1 3 3 2", "f32[1,2,2] 0 1 0 0");
    assert_nodes_give("y = Hardmax(a) axis=1;", "f32[1,2,2] 1 3 3 2", "f32[1,2,2] 0 1 1 0");
}

TEST(an_ignored_label_counts_for_nothing_even_beside_an_infinity)
{
    assert_nodes_give("y = NegativeLogLikelihoodLoss(a,b,c) ignore_index=-100;"
                      "z = NegativeLogLikelihoodLoss(a,b,c) ignore_index=-100 reduction='none';",
                      "f32[2,2] -inf 0 -1 -3; i32[2] -100 1; f32[2] 5 2", "f32[] 3; f32[2] 0 6");
}

TEST(a_label_past_the_classes_is_an_error)
{
    assert_nodes_fail("y = SoftmaxCrossEntropyLoss(a,b);", "f32[1,2] 1 2; i64[1] 2",
                      INGOT_BAD_MODEL, "index 2");
}
