#include "tests/unit/runtime/ops/nodes.h"

TEST(the_parts_of_a_split_must_make_up_the_axis)
{
    assert_nodes_fail("y,z = Split(a,b);", "f32[3] 1 2 3; i64[2] 1 1", INGOT_BAD_MODEL,
                      "the sizes add up to 2, and the axis has 3");
    assert_nodes_fail("y,z = Split(a,b);", "f32[3] 1 2 3; i64[2] -1 4", INGOT_BAD_MODEL,
                      "the size -1 is out of range");
}

/* ---- Reshape --------------------------------------------------------------------------------- */

TEST(reshape_copies_a_zero_and_works_out_one_free_size)
{
    assert_nodes_give("y = Reshape(a,b); z = Identity(a);", "f32[2,2,1] 1 2 3 4; i64[2] 0 -1",
                      "f32[2,2] 1 2 3 4; f32[2,2,1] 1 2 3 4");
    assert_nodes_give("y = Reshape(a,b) allowzero=1;", "f32[2,0]; i64[2] 0 3", "f32[0,3]");
    assert_nodes_give("y = Reshape(a,b);", "u8[1] 7; i64[0]", "u8[] 7");
    assert_nodes_fail("y = Reshape(a,b);", "f32[3] 1 2 3; i64[2] 2 -1", INGOT_BAD_MODEL,
                      "cannot reshape f32[3]");
    assert_nodes_fail("y = Reshape(a,b);", "f32[1] 1; i64[2] -1 -1", INGOT_BAD_MODEL,
                      "cannot reshape f32[1]");
}

TEST(axes_of_size_one_come_and_go)
{
    assert_nodes_give("y = Squeeze(a); z = Squeeze(a,b); w = Unsqueeze(a,b);",
                      "f32[1,2,1] 1 2; i64[1] -1", "f32[2] 1 2; f32[1,2] 1 2; f32[1,2,1,1] 1 2");
    assert_nodes_fail("y = Squeeze(a,b);", "f32[2] 1 2; i64[1] 0", INGOT_BAD_MODEL,
                      "axis 0 of f32[2] does not have size 1");
    assert_nodes_fail("y = Unsqueeze(a,b);", "f32[1,1,1,1,1,1,1,1] 1; i64[1] 0", INGOT_UNSUPPORTED,
                      "rank 9 is over the limit of 8");
}

/* ---- Shape ----------------------------------------------------------------------------------- */

TEST(shape_gives_the_sizes_even_of_an_empty_tensor)
{
    assert_nodes_give("y = Shape(a); z = Shape(a) start=-2 end=-1; w = Size(a);", "f32[2,0,3]",
                      "i64[3] 2 0 3; i64[1] 0; i64[] 0");
    assert_nodes_give("y = Shape(a); z = Size(a);", "u8[] 1", "i64[0]; i64[] 1");
}
