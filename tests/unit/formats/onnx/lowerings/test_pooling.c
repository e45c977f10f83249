#include "tests/unit/runtime/ops/nodes.h"

TEST(indices_of_maxima_count_through_the_channels)
{
    assert_nodes_give("y,z = MaxPool(a) kernel_shape=[2];", "f32[1,2,3] 1 1 3 6 5 4",
                      "f32[1,2,2] 1 3 6 5; i64[1,2,2] 0 2 3 4");
}

TEST(pads_may_repeat_what_auto_pad_says)
{
    assert_nodes_give("y = MaxPool(a) kernel_shape=[3] auto_pad='SAME_UPPER' pads=[1,1];",
                      "f32[1,1,4] 1 2 3 4", "f32[1,1,4] 2 3 4 4");
    assert_nodes_give("y = MaxPool(a) kernel_shape=[2] auto_pad='SAME_LOWER' pads=[1,0];",
                      "f32[1,1,4] 1 2 3 4", "f32[1,1,4] 1 2 3 4");
}

TEST(norm_pooling_takes_a_window_that_overhangs)
{
    assert_nodes_give(
        "y = LpPool(a) kernel_shape=[2] strides=[2] ceil_mode=1; z = GlobalLpPool(a) p=1;",
        "f32[1,1,3] 3 -4 -2", "f32[1,1,2] 5 2; f32[1,1,1] 9");
}

TEST(an_even_response_window_reaches_further_up_the_channels)
{
    assert_nodes_give("y = LRN(a) size=2 alpha=2.0 beta=0.5 bias=0.0;", "f32[1,2,1] 3 4",
                      "f32[1,2,1] .6 1");
}

TEST(a_maximum_and_its_index_both_pass_over_a_nan)
{
    assert_nodes_give("y,z = MaxPool(a) kernel_shape=[2];", "f32[1,1,3] nan 1 nan",
                      "f32[1,1,2] 1 1; i64[1,1,2] 1 1");
    assert_nodes_give("y,z = MaxPool(a) kernel_shape=[2];", "f64[1,1,3] nan 1 nan",
                      "f64[1,1,2] 1 1; i64[1,1,2] 1 1");
}
