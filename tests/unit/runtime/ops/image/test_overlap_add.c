#include "tests/unit/runtime/ops/nodes.h"

TEST(overlapping_windows_add_up_and_gaps_are_zero)
{
    assert_nodes_give("y = ConvTranspose(a,b); z = ConvTranspose(a,b) strides=[3];"
                      "w = ConvTranspose(a,b) dilations=[2] pads=[1,0];",
                      "f32[1,1,2] 1 10; f32[1,1,2] 1 2",
                      "f32[1,1,3] 1 12 20; f32[1,1,5] 1 2 0 10 20; f32[1,1,3] 10 2 20");
}

TEST(windows_need_a_positive_stride)
{
    assert_nodes_fail("y = ConvTranspose(a,a) strides=[0];", "f32[1,1,1] 1", INGOT_BAD_MODEL,
                      "invalid kernel, stride");
}
