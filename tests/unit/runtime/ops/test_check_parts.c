#include "tests/unit/runtime/ops/nodes.h"

TEST(the_parts_of_a_split_must_make_up_the_axis)
{
    assert_nodes_fail("y,z = Split(a,b);", "f32[3] 1 2 3; i64[2] 1 1", INGOT_BAD_MODEL,
                      "the sizes add up to 2, and the axis has 3");
    assert_nodes_fail("y,z = Split(a,b);", "f32[3] 1 2 3; i64[2] -1 4", INGOT_BAD_MODEL,
                      "the size -1 is out of range");
}
