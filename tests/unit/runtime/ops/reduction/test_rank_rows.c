#include "tests/unit/runtime/ops/nodes.h"

TEST(slices_are_compared_element_by_element)
{
    assert_nodes_give("y,z,w = Unique(a) axis=-1;", "i8[2,3] 1 1 1 5 -4 5",
                      "i8[2,2] 1 1 -4 5; i64[2] 1 0; i64[3] 1 0 1");
}

TEST(nans_are_one_value_that_comes_last)
{
    assert_nodes_give("y,i,j,z = Unique(a);", "f32[4] nan inf nan 1",
                      "f32[3] 1 inf nan; i64[3] 1 1 2");
}
