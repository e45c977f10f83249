#include "tests/unit/runtime/ops/nodes.h"

TEST(the_last_block_may_be_short)
{
    assert_nodes_give("y = DequantizeLinear(a,b,c) axis=-1 block_size=2;",
                      "i8[1,3] 1 2 3; f32[1,2] 2 10; i8[1,2] 0 -1", "f32[1,3] 2 4 40");
}

TEST(a_range_of_nothing_has_a_scale_of_one)
{
    assert_nodes_give("y,z,w = DynamicQuantizeLinear(a);", "f32[2] 0 0",
                      "u8[2] 0 0; f32[] 1; u8[] 0");
    assert_nodes_give("y,z,w = DynamicQuantizeLinear(a);", "f32[0]", "u8[0]; f32[] 1; u8[] 0");
}
