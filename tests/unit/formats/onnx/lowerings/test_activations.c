#include "tests/unit/runtime/ops/nodes.h"

TEST(exponential_units_do_not_overflow)
{
    assert_nodes_give("y = Elu(a); z = Celu(a) alpha=2.0; w = Mish(a);", "f32[4] 1000 -1000 -2 nan",
                      "f32[4] 1000 -1 -.86466472 nan; f32[4] 1000 -2 -1.2642411 nan; f32[4] 1000 0 "
                      "-.25250148 nan");
}

TEST(swish_takes_a_slope)
{
    assert_nodes_give("opset 24; y = Swish(a) alpha=2.0;", "f32[] 1", "f32[] .88079708");
}

TEST(shrink_takes_integers)
{
    assert_nodes_give("y = Shrink(a) lambd=1.5 bias=1.0;", "i8[4] -3 -1 1 2", "i8[4] -2 0 0 1");
}
