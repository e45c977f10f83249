#include "tests/unit/runtime/ops/nodes.h"

TEST(unary_functions_match_their_definitions)
{
    assert_nodes_give("y = Neg(a); z = Abs(a); w = Round(a);", "f32[3] -1.5 2.5 .6",
                      "f32[3] 1.5 -2.5 -.6; f32[3] 1.5 2.5 .6; f32[3] -2 2 1");
    assert_nodes_give("y = Neg(a); z = Abs(a); w = Round(a);", "f64[2] -1.5 2.5",
                      "f64[2] 1.5 -2.5; f64[2] 1.5 2.5; f64[2] -2 2");
    assert_nodes_give("y = Floor(a); z = Ceil(a); w = Sqrt(a);", "f32[2] -1.5 2.25",
                      "f32[2] -2 2; f32[2] -1 3; f32[2] nan 1.5");
    assert_nodes_give("y = Floor(a); z = Ceil(a); w = Sqrt(a);", "f64[] 2.25",
                      "f64[] 2; f64[] 3; f64[] 1.5");
    assert_nodes_give("y = Log(a); z = Sin(a); w = Cos(a);", "f32[2] 0 2",
                      "f32[2] -inf .69314718; f32[2] 0 .90929743; f32[2] 1 -.41614684");
    assert_nodes_give("y = Log(a); z = Sin(a); w = Cos(a);", "f64[] 2",
                      "f64[] .69314718; f64[] .90929743; f64[] -.41614684");
    assert_nodes_give("y = Neg(a); z = Abs(a);", "i64[2] -3 0x8000000000000000",
                      "i64[2] 3 0x8000000000000000; i64[2] 3 0x8000000000000000");
}

TEST(softplus_neither_overflows_nor_loses_small_results)
{
    assert_nodes_give("y = Softplus(a);", "f32[4] 1000 0 -inf nan", "f32[4] 1000 .69314718 0 nan");
    assert_nodes_give("s = Softplus(a); y = Log(s);", "f64[2] -100 1000", "f64[2] -100 6.9077553");
}
