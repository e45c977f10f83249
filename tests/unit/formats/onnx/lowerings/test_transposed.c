#include "tests/unit/runtime/ops/nodes.h"

TEST(a_transposed_convolution_keeps_its_groups_apart)
{
    assert_nodes_give("y = ConvTranspose(a,b,c) group=2;",
                      "f32[1,2,1] 1 10; f32[2,2,1] 1 2 3 4; f32[4] 0 0 0 1",
                      "f32[1,4,1] 1 2 30 41");
    assert_nodes_give("y = ConvTranspose(a,b);", "f32[0,1,2]; f32[1,1,2] 1 2", "f32[0,1,3]");
}

TEST(same_padding_drops_the_odd_pixel_on_its_own_side)
{
    assert_nodes_give("y = ConvTranspose(a,b) auto_pad='SAME_UPPER';"
                      "z = ConvTranspose(a,b) auto_pad='SAME_LOWER';",
                      "f32[1,1,2] 1 10; f32[1,1,2] 1 2", "f32[1,1,2] 1 12; f32[1,1,2] 12 20");
}
