#include "tests/unit/runtime/ops/nodes.h"

TEST(gather_puts_the_shape_of_the_indices_in_place_of_the_axis)
{
    assert_nodes_give("y = Gather(a,b);", "f32[3,4] 0 1 2 3 4 5 6 7 8 9 10 11; i64[] 1",
                      "f32[4] 4 5 6 7");
    assert_nodes_give("y = Gather(a,b) axis=-1;", "u8[2,3] 1 2 3 4 5 6; i32[2,1] -1 0",
                      "u8[2,2,1] 3 1 6 4");
    assert_nodes_give("y = Gather(a,b);", "f32[2,2] 1 2 3 4; i64[0]", "f32[0,2]");
}

TEST(an_index_out_of_range_is_named_with_its_axis)
{
    assert_nodes_fail("y = Gather(a,b) axis=1;", "f32[1,2] 1 2; i64[2] 0 2", INGOT_BAD_MODEL,
                      "index 2, at position 1, is out of range for axis 1 of f32[1,2]");
    assert_nodes_fail("y = Gather(a,b);", "f32[2] 1 2; i64[] -3", INGOT_BAD_MODEL, "index -3");
    assert_nodes_fail("y = Gather(a,b);", "f32[0]; i64[] 0", INGOT_BAD_MODEL, "index 0");
}

TEST(threads_share_the_slices)
{
    float *x = NULL;
    float *y = NULL;
    tensor_list inputs = {{floats_to_fill("3001,3,7", &x), tensor_from_text("i64[2] -1 0")}, 2};
    ingot_tensor output = floats_to_fill("3001,2,7", &y);

    for (size_t i = 0; i < output.bytes / sizeof(float); i++)
        y[i] = x[i / 14 * 21 + (i % 14 < 7 ? 14 : 0) + i % 7];
    assert_threads_agree_on("input x f32[?,3,7]; input i i64[?]; y = Gather(x,i) axis=1; output y;",
                            &inputs, output);
}
