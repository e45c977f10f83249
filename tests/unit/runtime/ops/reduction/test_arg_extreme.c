#include "tests/unit/runtime/ops/nodes.h"

TEST(the_first_extreme_wins_unless_the_last_is_asked_for)
{
    assert_nodes_give("y = ArgMax(a) axis=1;"
                      "z = ArgMax(a) axis=-1 select_last_index=1 keepdims=0; w = ArgMin(a);",
                      "f32[2,3] 5 1 5 0 2 2", "i64[2,1] 0 1; i64[2] 2 2; i64[1,3] 1 0 1");
    assert_nodes_give("y = ArgMin(a) axis=1 keepdims=0;", "f64[2,2,2] 1 4 2 3 8 5 7 6",
                      "i64[2,2] 0 1 1 0");
    assert_nodes_give("y = ArgMax(a);", "i64[2] 9007199254740992 9007199254740993", "i64[1] 1");
    assert_nodes_give("y = ArgMax(a);", "u8[2] 200 100", "i64[1] 0");
}

TEST(nan_is_the_extreme_as_it_is_in_a_reduction)
{
    assert_nodes_give("y = ArgMax(a); z = ArgMax(a) select_last_index=1; w = ArgMin(a);",
                      "f32[4] 5 nan nan 1", "i64[1] 1; i64[1] 2; i64[1] 1");
}

TEST(only_the_searched_axis_may_not_be_empty)
{
    assert_nodes_give("y = ArgMax(a) axis=1;", "f32[0,2]", "i64[0,1]");
    assert_nodes_fail("y = ArgMax(a);", "f32[0,2]", INGOT_BAD_MODEL, "axis 0 of f32[0,2] is empty");
}

TEST(threads_share_the_lines)
{
    enum { LINES = 9001 };
    float *x = NULL;
    float *y = NULL;
    tensor_list inputs = {{floats_to_fill("2,9001", &x)}, 1};
    ingot_tensor output = floats_to_fill("1,9001", &y);

    for (size_t i = 0; i < LINES; i++)
        y[i] = x[LINES + i] > x[i] ? 1 : 0;
    assert_threads_agree_on("input x f32[?,?]; i = ArgMax(x); y = Cast(i) to=1; output y;", &inputs,
                            output);
}
