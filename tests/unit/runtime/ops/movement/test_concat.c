#include "tests/unit/runtime/ops/nodes.h"

TEST(concat_joins_along_any_axis_and_skips_empty_parts)
{
    assert_nodes_give("y = Concat(a,b) axis=0;", "f32[0]; f32[2] 5 6", "f32[2] 5 6");
    assert_nodes_give("y = Concat(a,b,a) axis=-1;", "u8[2,1] 1 2; u8[2,2] 3 4 5 6",
                      "u8[2,4] 1 3 4 1 2 5 6 2");
    assert_nodes_give("y = Concat(a,b) axis=1;", "i64[2,1,2] 1 2 3 4; i64[2,1,2] 5 6 7 8",
                      "i64[2,2,2] 1 2 5 6 3 4 7 8");
    assert_nodes_fail("y = Concat(a,b) axis=0;", "f32[1,1] 1; f32[1,2] 1 2", INGOT_BAD_MODEL,
                      "cannot join f32[1,1] and f32[1,2] along axis 0");
}
