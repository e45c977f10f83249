#include "tests/unit/runtime/ops/nodes.h"

TEST(where_broadcasts_all_three_inputs)
{
    assert_nodes_give("y = Where(a,b,c);", "bool[2,1] 1 0; f32[2] 1 2; f32[] 9",
                      "f32[2,2] 1 2 9 9");
    assert_nodes_give("n = Not(a); y = Where(n,b,c);", "bool[2] 1 0; i64[2] 1 2; i64[2] 3 4",
                      "i64[2] 3 2");
    assert_nodes_fail("y = Where(a,a,a);", "f32[1] 1", INGOT_UNSUPPORTED, "expected bool");
}
