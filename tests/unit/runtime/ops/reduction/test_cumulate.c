#include "tests/unit/runtime/ops/nodes.h"

TEST(running_totals_go_either_way_and_may_leave_out_their_element)
{
    assert_nodes_give("opset 26; y = CumSum(a,b); z = CumProd(a,b) exclusive=1 reverse=1;",
                      "i32[3,2] 1 2 3 4 5 6; i32[] -2",
                      "i32[3,2] 1 2 4 6 9 12; i32[3,2] 15 24 5 6 1 1");
    assert_nodes_give("y = CumSum(a,b);", "f32[2,0]; i64[] 1", "f32[2,0]");
    assert_nodes_fail("y = CumSum(a,b);", "f32[1] 1; i64[] 1", INGOT_BAD_MODEL, "axis 1");
}
