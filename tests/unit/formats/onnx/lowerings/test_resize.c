#include "tests/unit/runtime/ops/nodes.h"

TEST(empty_inputs_of_a_resize_count_as_absent)
{
    assert_model_gives("opset 11; input x f32[?]; weight e f32[0]; weight s i64[1] 4;"
                       "y = Resize(x,e,e,s); output y;",
                       "f32[2] 1 2", "f32[4] 1 1 2 2");
    assert_nodes_fail("y = Resize(a);", "f32[1] 1", INGOT_BAD_MODEL, "needs scales or sizes");
}

TEST(early_opsets_map_positions_from_the_corner)
{
    assert_nodes_give("opset 10; y = Resize(a,b);", "f32[4] 1 2 3 4; f32[1] .6", "f32[2] 1 3");
    assert_nodes_give("opset 7; y = Upsample(a) scales=[2.0] mode='linear';", "f32[2] 0 2",
                      "f32[4] 0 1 2 2");
    assert_nodes_give("opset 6; y = Upsample(a) height_scale=1.0 width_scale=2.0;",
                      "f32[1,1,1,2] 1 2", "f32[1,1,1,4] 1 1 2 2");
}

TEST(interpolated_integers_are_rounded_and_saturate)
{
    assert_nodes_give("y = Resize(a,,b) mode='cubic';", "u8[2] 0 255; f32[1] 2",
                      "u8[4] 0 58 197 255");
}

TEST(a_resize_between_layers_keeps_the_channels_last)
{
    ck_assert_str_eq(operators_of("input x f32[1,2,4,4]; weight s f32[4] 1 1 2 2;"
                                  "p = MaxPool(x) kernel_shape=[2,2]; r = Resize(p,,s);"
                                  "y = MaxPool(r) kernel_shape=[2,2]; output y;",
                                  NULL),
                     "transpose max_pool resize resize max_pool transpose");
}

TEST(enlarging_to_a_fractional_size_keeps_the_corners_aligned)
{
    assert_nodes_give(
        "y = Resize(a,,b) mode='linear' coordinate_transformation_mode='align_corners';",
        "f32[3] 0 3 6; f32[1] 1.5", "f32[4] 0 2 4 6");
}

TEST(shrinking_aligns_the_fraction_as_the_standard_does_or_whole_pixels_as_pytorch_does)
{
    assert_nodes_give(
        "y = Resize(a,,b) mode='linear' coordinate_transformation_mode='align_corners';",
        "f32[7] 0 1 2 3 4 5 6; f32[1] 0.5", "f32[3] 0 2.4 4.8");
    assert_nodes_give("from pytorch; y = Resize(a,,b) mode='linear' "
                      "coordinate_transformation_mode='align_corners';",
                      "f32[7] 0 1 2 3 4 5 6; f32[1] 0.5", "f32[3] 0 3 6");
    assert_nodes_give("from onnx.quantize; y = Resize(a,,b) mode='linear' "
                      "coordinate_transformation_mode='align_corners';",
                      "f32[7] 0 1 2 3 4 5 6; f32[1] 0.5", "f32[3] 0 3 6");
    /* The filter is two pixels to a side, so the first has weights 1/4, 1/2 and 1/4 on 0, 0 and 1.
     */
    assert_nodes_give("opset 18; from pytorch; y = Resize(a,,b) mode='linear' antialias=1 "
                      "coordinate_transformation_mode='align_corners';",
                      "f32[7] 0 1 2 3 4 5 6; f32[1] 0.5", "f32[3] 0.25 3 5.75");
}
