#include "tests/unit/runtime/ops/nodes.h"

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
