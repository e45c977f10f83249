#include "tests/unit/runtime/ops/nodes.h"

TEST(a_tuple_picks_a_slice_of_its_own_batch)
{
    assert_nodes_give("y = GatherND(a,b) batch_dims=1;", "u8[2,2,2] 1 2 3 4 5 6 7 8; i64[2,1] -1 0",
                      "u8[2,2] 3 4 5 6");
    assert_nodes_give("y = GatherND(a,b);", "f32[2,2] 1 2 3 4; i64[0,2]", "f32[0]");
}

TEST(repeated_tuples_are_applied_in_order)
{
    assert_nodes_give("opset 18; y = ScatterND(a,b,c); z = ScatterND(a,b,c) reduction='add';"
                      "w = ScatterND(a,b,c) reduction='min';",
                      "f32[2,2] 1 2 3 4; i64[2,1] 1 -1; f32[2,2] 5 1 7 8",
                      "f32[2,2] 1 2 7 8; f32[2,2] 1 2 15 13; f32[2,2] 1 2 3 1");
}

TEST(scattering_overwrites_only_what_nothing_else_reads)
{
    const char *inputs = "f32[3] 1 2 3; i64[3,1] 1 2 0; f32[3] 4 5 6";

    assert_nodes_give("t = Neg(a); y = ScatterND(t,b,c);", inputs, "f32[3] 6 4 5");
    assert_nodes_give("t = Neg(c); y = ScatterND(a,b,t);", inputs, "f32[3] -6 -4 -5");
    assert_nodes_give("t = Neg(a); y = ScatterND(t,b,t);", inputs, "f32[3] -3 -1 -2");
    assert_nodes_give("t = Neg(a); y = ScatterND(t,b,c); z = Abs(t);", inputs,
                      "f32[3] 6 4 5; f32[3] 1 2 3");
}

TEST(a_tuple_that_does_not_fit_is_an_error)
{
    assert_nodes_fail("y = GatherND(a,b);", "f32[2,1] 1 2; i64[2] 1 1", INGOT_BAD_MODEL,
                      "index 1, at position 1, is out of range for axis 1");
    assert_nodes_fail("y = GatherND(a,b);", "f32[2] 1 2; i64[2] 0 0", INGOT_BAD_MODEL,
                      "do not fit");
    assert_nodes_fail("y = GatherND(a,b);", "f32[2] 1 2; i64[] 0", INGOT_BAD_MODEL, "do not fit");
    assert_nodes_fail("y = ScatterND(a,b,c);", "f32[1,2] 1 2; i64[1] 0; f32[1] 0", INGOT_BAD_MODEL,
                      "expected updates of f32[2]");
}
