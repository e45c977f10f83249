#include "tests/unit/runtime/ops/nodes.h"

TEST(constant_padding_adds_and_crops)
{
    assert_nodes_give("y = Pad(a,b);", "f32[1,2] 1 2; i64[4] 1 0 0 1", "f32[2,3] 0 0 0 1 2 0");
    assert_nodes_give("opset 18; y = Pad(a,b,c,d);",
                      "u8[2,2] 1 2 3 4; i64[2] -1 2; u8[] 9; i64[1] -1", "u8[2,3] 2 9 9 4 9 9");
    assert_nodes_give("y = Pad(a,b,c);", "i64[0]; i64[2] 1 1; i64[] 7", "i64[2] 7 7");
}

TEST(repeating_modes_fill_corners_and_go_round_more_than_once)
{
    assert_nodes_give(
        "y = Pad(a,b) mode='edge'; z = Pad(a,b) mode='reflect';"
        "w = Pad(a,b) mode='wrap';",
        "f32[3] 1 2 3; i64[2] 4 2",
        "f32[9] 1 1 1 1 1 2 3 3 3; f32[9] 1 2 3 2 1 2 3 2 1; f32[9] 3 1 2 3 1 2 3 1 2");
    assert_nodes_give("y = Pad(a,b) mode='edge'; z = Pad(a,b) mode='reflect';",
                      "i16[2,2] 1 2 3 4; i64[4] 1 0 0 1",
                      "i16[3,3] 1 2 2 1 2 2 3 4 4; i16[3,3] 3 4 3 1 2 1 3 4 3");
}

TEST(impossible_padding_is_refused)
{
    assert_nodes_fail("y = Pad(a,b) mode='edge';", "f32[0]; i64[2] 1 0", INGOT_BAD_MODEL,
                      "axis 0 has no elements to repeat");
    assert_nodes_fail("y = Pad(a,b);", "f32[1] 1; i64[1] 1", INGOT_BAD_MODEL,
                      "expected 2 amounts, got 1");
    assert_nodes_fail("y = Pad(a,b);", "f32[1] 1; i64[2] -2 0", INGOT_BAD_MODEL, "negative size");
}
