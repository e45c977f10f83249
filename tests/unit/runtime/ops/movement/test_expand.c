#include "tests/unit/runtime/ops/nodes.h"

TEST(expand_broadcasts_both_ways)
{
    assert_nodes_give("y = Expand(a,b);", "i16[2,1] 1 2; i64[3] 2 1 2",
                      "i16[2,2,2] 1 1 2 2 1 1 2 2");
    assert_nodes_give("y = Expand(a,b);", "f32[2] 1 2; i64[2] 1 1", "f32[1,2] 1 2");
    assert_nodes_give("y = Expand(a,b);", "f32[1] 1; i64[1] 0", "f32[0]");
    assert_nodes_fail("y = Expand(a,b);", "f32[2] 1 2; i64[1] 3", INGOT_BAD_MODEL,
                      "cannot expand f32[2] to f32[3]");
    assert_nodes_fail("y = Expand(a,b);", "f32[1] 1; i64[1] -2", INGOT_BAD_MODEL,
                      "the size -2 is negative");
}
