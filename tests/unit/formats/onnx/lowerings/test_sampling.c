#include "tests/unit/runtime/ops/nodes.h"

TEST(a_deformed_tap_reads_between_pixels)
{
    assert_nodes_give("y = DeformConv(a,b,c);",
                      "f32[1,1,1,2] 2 4; f32[1,1,1,1] 10; f32[1,2,1,2] 0 0 .5 .5",
                      "f32[1,1,1,2] 30 20");
}
