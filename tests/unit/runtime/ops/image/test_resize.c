#include "tests/unit/runtime/ops/nodes.h"

TEST(a_scale_is_not_the_ratio_of_the_rounded_sizes)
{
    assert_nodes_give("y = Resize(a,,b) mode='linear'; z = Resize(a,,,c) mode='linear';",
                      "f32[1,1,1,5] 0 1 2 3 4; f32[4] 1 1 1 1.5; i64[4] 1 1 1 7",
                      "f32[1,1,1,7] 0 .5 1.166667 1.833333 2.5 3.166667 3.833333;"
                      "f32[1,1,1,7] 0 .571429 1.285714 2 2.714286 3.428571 4");
}

TEST(the_nearest_filter_moves_any_type_exactly)
{
    assert_nodes_give("y = Resize(a,,,b);", "i32[2] 16777217 -3; i64[1] 4",
                      "i32[4] 16777217 16777217 -3 -3");
}

TEST(an_empty_axis_cannot_grow)
{
    assert_nodes_give("y = Resize(a,,b);", "f32[0,2]; f32[2] 1 2", "f32[0,4]");
    assert_nodes_fail("y = Resize(a,,,b);", "f32[0]; i64[1] 2", INGOT_BAD_MODEL, "empty axis 0");
}

TEST(threads_share_the_resized_rows)
{
    float *x = NULL;
    float *y = NULL;
    tensor_list inputs = {{floats_to_fill("3001,10", &x)}, 1};
    ingot_tensor output = floats_to_fill("3001,5", &y);

    for (size_t i = 0; i < output.bytes / sizeof(float); i++)
        y[i] = (x[2 * i] + x[2 * i + 1]) / 2;
    assert_threads_agree_on("input x f32[?,10]; weight s f32[2] 1 .5;"
                            "y = Resize(x,,s) mode='linear'; output y;",
                            &inputs, output);
}
