#include "tests/unit/runtime/ops/nodes.h"

TEST(nonzero_gives_a_column_for_each_element_that_is_not_zero)
{
    assert_nodes_give("y = NonZero(a);", "f32[2,3] 0 nan -0 0.5 0 -1", "i64[2,3] 0 1 1 1 0 2");
    assert_nodes_give("y = NonZero(a);", "u8[2] 0 0", "i64[1,0]");
    assert_nodes_give("y = NonZero(a);", "u8[0,2]", "i64[2,0]");
    assert_nodes_give("y = NonZero(a);", "u8[] 1", "i64[0,1]");
}
