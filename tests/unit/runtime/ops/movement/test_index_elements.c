#include "tests/unit/runtime/ops/nodes.h"

TEST(the_indices_may_be_smaller_than_the_input_off_the_axis)
{
    assert_nodes_give("y = GatherElements(a,b) axis=-1;", "u8[2,3] 1 2 3 4 5 6; i32[1,4] -1 0 0 1",
                      "u8[1,4] 3 1 1 2");
    assert_nodes_give("y = ScatterElements(a,b,c);",
                      "u8[2,3] 1 2 3 4 5 6; i64[1,2] -1 0; u8[1,2] 8 9", "u8[2,3] 1 9 3 8 5 6");
    assert_nodes_give("opset 9; y = Scatter(a,b,c);", "f32[2] 1 2; i64[0]; f32[0]", "f32[2] 1 2");
}

TEST(indices_and_updates_that_do_not_fit_are_errors)
{
    assert_nodes_fail("y = GatherElements(a,b) axis=1;", "f32[1,2] 1 2; i64[1,2] 0 2",
                      INGOT_BAD_MODEL, "index 2, at position 1, is out of range for axis 1");
    assert_nodes_fail("y = GatherElements(a,b) axis=1;", "f32[1,2] 1 2; i64[2,1] 0 0",
                      INGOT_BAD_MODEL, "do not fit");
    assert_nodes_fail("y = ScatterElements(a,b,c);", "f32[1] 1; i64[1] -2; f32[1] 0",
                      INGOT_BAD_MODEL, "index -2");
    assert_nodes_fail("y = ScatterElements(a,b,c);", "f32[1] 1; i64[2] 0 0; f32[1] 0",
                      INGOT_BAD_MODEL, "expected updates of f32[2]");
}
