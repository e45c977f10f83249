#include "tests/unit/runtime/ops/nodes.h"

TEST(group_norm_scales_groups_in_opset_18_and_channels_in_21)
{
    assert_nodes_give("opset 18; y = GroupNormalization(a,b,c) num_groups=2 epsilon=0.0;",
                      "f32[1,4,1] 1 3 8 4; f32[2] 1 2; f32[2] 0 10", "f32[1,4,1] -1 1 12 8");
    assert_nodes_give("opset 21; y = GroupNormalization(a,b,c) num_groups=2 epsilon=0.0;",
                      "f32[1,4] 1 3 8 4; f32[4] 1 2 3 4; f32[4] 0 0 0 10", "f32[1,4] -1 2 3 6");
    assert_nodes_fail("opset 21; y = GroupNormalization(a,a,a) num_groups=2;", "f32[1,3] 1 2 3",
                      INGOT_BAD_MODEL, "cannot reshape");
}

TEST(instance_norm_takes_an_empty_batch)
{
    assert_nodes_give("y = InstanceNormalization(a,b,b);", "f32[0,1,2]; f32[1] 1", "f32[0,1,2]");
}

TEST(lp_norm_takes_negative_elements_and_no_length)
{
    assert_nodes_give("y = LpNormalization(a); z = LpNormalization(a) p=1;", "f32[2,2] -3 4 0 0",
                      "f32[2,2] -.6 .8 0 0; f32[2,2] -.42857143 .57142857 0 0");
}

TEST(rms_norm_gives_the_type_of_its_scale)
{
    assert_nodes_give("opset 23; y = RMSNormalization(a,b) epsilon=0.0;", "f32[2] 1 7; f64[2] 5 10",
                      "f64[2] 1 14");
    assert_nodes_fail("opset 23; y = RMSNormalization(a,a) axis=1;", "f32[1] 1", INGOT_BAD_MODEL,
                      "axis 1");
}

TEST(skip_norm_gives_the_statistics_of_its_sum)
{
    assert_nodes_give("y,z,w = com.microsoft.SkipLayerNormalization(a,a,b,b,b);",
                      "f32[1,1,2] 1 3; f32[2] 2 2", "f32[1,1,2] 0 4; f32[1,1,1] 6; f32[1,1,1] .5");
}

TEST(embedded_tokens_are_summed_with_their_positions_and_counted)
{
    assert_nodes_give("y,z,w = com.microsoft.EmbedLayerNormalization(a,,b,b,,c,c,a);",
                      "i32[1,2] 1 0; f32[2,2] 1 2 3 8; f32[2] 1 1",
                      "f32[1,2,2] 0 2 0 2; i32[1] 1; f32[1,2,2] 4 10 4 10");
}
