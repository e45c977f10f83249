#include "tests/unit/runtime/ops/nodes.h"

TEST(scatter_reductions_keep_the_meaning_of_unsigned_numbers)
{
    assert_nodes_give("opset 18; y = ScatterElements(a,b,c) reduction='max';"
                      "z = ScatterElements(a,b,c) reduction='add';",
                      "u64[1] 1; i32[1] 0; u64[1] 9223372036854775808",
                      "u64[1] 9223372036854775808; u64[1] 9223372036854775809");
}

TEST(one_hot_ignores_what_is_out_of_range_for_its_opset)
{
    const char *inputs = "f32[3] -1 0.5 2; i32[] 2; u8[2] 3 7";

    assert_nodes_give("y = OneHot(a,b,c) axis=0;", inputs, "u8[2,3] 3 7 3 7 3 3");
    assert_nodes_give("opset 9; y = OneHot(a,b,c);", inputs, "u8[3,2] 3 3 7 3 3 3");
}

TEST(tensor_scatter_wraps_only_in_circular_mode)
{
    const char *inputs = "f32[1,3,1] 1 2 3; f32[1,2,1] 8 9; i64[1] 2";

    assert_nodes_give("opset 24; y = TensorScatter(a,b,c) mode='circular'; z = TensorScatter(a,b);",
                      inputs, "f32[1,3,1] 9 2 8; f32[1,3,1] 8 9 3");
    assert_nodes_fail("opset 24; y = TensorScatter(a,b,c);", inputs, INGOT_BAD_MODEL, "index 3");
}

TEST(each_sequence_is_reversed_up_to_its_length)
{
    assert_nodes_give("y = ReverseSequence(a,b);", "u8[3,2] 1 2 3 4 5 6; i64[2] 2 0",
                      "u8[3,2] 3 2 1 4 5 6");
    assert_nodes_fail("y = ReverseSequence(a,b);", "u8[1,1] 1; i64[1] 2", INGOT_BAD_MODEL,
                      "out of range");
}
