#include "tests/unit/runtime/ops/nodes.h"

TEST(a_fused_convolution_adds_its_residual_before_the_activation)
{
    assert_nodes_give("y = com.microsoft.FusedConv(a,b,,c) activation='Relu';",
                      "f32[1,1,2] -1 -3; f32[1,1,1] 2; f32[1,1,2] 5 5", "f32[1,1,2] 3 0");
}

TEST(a_fused_activation_must_be_known_and_have_its_parameters)
{
    assert_nodes_fail("y = com.microsoft.FusedGemm(a,a) activation='Softsign';", "f32[1,1] 1",
                      INGOT_UNSUPPORTED, "Softsign");
    assert_nodes_fail("y = com.microsoft.FusedConv(a,a) activation='Clip';", "f32[1,1,1] 1",
                      INGOT_BAD_MODEL, "2 parameters");
}
