#include "tests/unit/runtime/ops/nodes.h"

TEST(tile_repeats_any_number_of_times)
{
    assert_nodes_give("y = Tile(a,b);", "u8[1,1,1,2,1] 1 2; i64[5] 2 1 1 1 2",
                      "u8[2,1,1,2,2] 1 1 2 2 1 1 2 2");
    assert_nodes_give("y = Tile(a,b);", "u8[1,2] 1 2; i64[2] 0 2", "u8[0,4]");
    assert_nodes_fail("y = Tile(a,b);", "u8[1] 1; i64[1] -1", INGOT_BAD_MODEL, "negative");
}

TEST(a_diagonal_may_lie_far_outside_the_matrix)
{
    assert_nodes_give("y = Trilu(a,b); z = Trilu(a,b) upper=0; w = Trilu(a);",
                      "f32[2,2] 1 2 inf 4; i64[] 9223372036854775807",
                      "f32[2,2] 0 0 0 0; f32[2,2] 1 2 inf 4; f32[2,2] 1 2 0 4");
    assert_nodes_give("y = EyeLike(a) k=-1 dtype=9; z = EyeLike(a) k=5;", "u8[2,1] 7 7",
                      "bool[2,1] 0 1; u8[2,1] 0 0");
}

TEST(blocks_move_between_depth_and_space)
{
    assert_nodes_give("y = SpaceToDepth(a) blocksize=2; z = DepthToSpace(y) blocksize=2;",
                      "u8[1,1,2,4] 1 2 3 4 5 6 7 8",
                      "u8[1,4,1,2] 1 3 2 4 5 7 6 8; u8[1,1,2,4] 1 2 3 4 5 6 7 8");
    assert_nodes_fail("y = DepthToSpace(a) blocksize=0;", "u8[1,1,1,1] 1", INGOT_BAD_MODEL,
                      "blocksize");
}

TEST(the_odd_element_is_cropped_or_padded_at_the_end)
{
    assert_nodes_give("opset 18; y = CenterCropPad(a,b);", "u8[1,4] 1 2 3 4; i32[2] 4 1",
                      "u8[4,1] 0 2 0 0");
}
