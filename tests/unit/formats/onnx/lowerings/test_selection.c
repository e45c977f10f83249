#include "tests/unit/runtime/ops/nodes.h"

TEST(unique_can_keep_the_order_of_first_appearance)
{
    assert_nodes_give("y,i,z,w = Unique(a) sorted=0;", "u8[2,2] 5 9 5 1",
                      "u8[3] 5 9 1; i64[4] 0 1 0 2; i64[3] 2 1 1");
    assert_nodes_give("y,i,z,w = Unique(a) sorted=0;", "f32[0]", "f32[0]; i64[0]; i64[0]");
}

TEST(large_unsigned_numbers_sort_last)
{
    assert_nodes_give("y = Unique(a);", "u64[2] 9223372036854775808 1",
                      "u64[2] 1 9223372036854775808");
}

TEST(a_condition_may_be_short_but_not_select_past_the_end)
{
    assert_nodes_give("y = Compress(a,b); z = Compress(a,b) axis=0;", "u8[3,1] 1 2 3; bool[2] 0 1",
                      "u8[1] 2; u8[1,1] 2");
    assert_nodes_fail("y = Compress(a,b);", "u8[1] 1; bool[2] 0 1", INGOT_BAD_MODEL, "index 1");
}
