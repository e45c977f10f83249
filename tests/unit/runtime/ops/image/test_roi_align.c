#include "tests/unit/runtime/ops/nodes.h"

TEST(boxes_are_shifted_by_half_a_pixel_from_opset_16)
{
    const char *inputs = "f32[1,1,1,3] 0 2 4; f32[1,4] 1 0 2 1; i64[1] 0";

    assert_nodes_give("y = RoiAlign(a,b,c);", inputs, "f32[1,1,1,1] 2");
    assert_nodes_give("opset 10; y = RoiAlign(a,b,c);", inputs, "f32[1,1,1,1] 3");
}

TEST(a_box_must_be_on_an_image_and_of_a_bounded_size)
{
    assert_nodes_fail("y = RoiAlign(a,b,c);", "f32[1,1,1,1] 1; f32[1,4] 0 0 1 1; i64[1] 1",
                      INGOT_BAD_MODEL, "box 0 is on image 1");
    assert_nodes_fail("y = RoiAlign(a,b,c);", "f32[1,1,1,1] 1; f32[1,4] 0 0 inf 1; i64[1] 0",
                      INGOT_BAD_MODEL, "over the limit");
}
