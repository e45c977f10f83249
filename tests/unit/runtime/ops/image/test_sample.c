#include "tests/unit/runtime/ops/nodes.h"

TEST(points_far_outside_follow_the_border)
{
    assert_nodes_give("y = GridSample(a,b); z = GridSample(a,b) padding_mode='border';",
                      "f32[1,1,1,2] 2 4; f32[1,1,3,2] -inf 0 0 0 1e30 0",
                      "f32[1,1,1,3] 0 3 0; f32[1,1,1,3] 2 3 4");
}

TEST(points_must_suit_the_images)
{
    assert_nodes_fail("y = GridSample(a,b);", "f32[1,1,1,1] 1; f32[2,1,1,2] 0 0 0 0",
                      INGOT_BAD_MODEL, "do not suit");
}
