#include "tests/unit/runtime/ops/nodes.h"

TEST(activations_take_both_float_types)
{
    assert_nodes_give("y = Exp(a); z = Erf(a); w = Tanh(a);", "f32[2] -1 2",
                      "f32[2] .36787944 7.3890561; f32[2] -.84270079 .99532227;"
                      "f32[2] -.76159416 .96402758");
    assert_nodes_give("y = Exp(a); z = Sigmoid(a); w = HardSwish(a);", "f64[2] -1 4",
                      "f64[2] .36787944 54.59815; f64[2] .26894142 .98201379; f64[2] -.33333333 4");
    assert_nodes_give("opset 20; y = Gelu(a); z = Gelu(a) approximate='tanh'; w = HardSwish(a);",
                      "f32[2] -1 2",
                      "f32[2] -.15865525 1.9544997; f32[2] -.15880801 1.9545977;"
                      "f32[2] -.33333333 1.6666667");
    assert_nodes_give("opset 20; y = Gelu(a); z = Gelu(a) approximate='tanh'; w = Tanh(a);",
                      "f64[] -1", "f64[] -.15865525; f64[] -.15880801; f64[] -.76159416");
    assert_nodes_give("y = Sigmoid(a);", "f32[2,0]", "f32[2,0]");
    assert_nodes_fail("y = Exp(a);", "i64[1] 1", INGOT_UNSUPPORTED, "expected f32 or f64, got i64");
}
