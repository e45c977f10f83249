#include "tests/unit/runtime/ops/nodes.h"

TEST(a_range_stops_before_its_limit)
{
    assert_nodes_give("y = Range(a,b,c);", "i64[] 10; i64[] 4; i64[] -3", "i64[2] 10 7");
    assert_nodes_give("y = Range(a,b,c);", "i32[] 1; i32[] 6; i32[] 2", "i32[3] 1 3 5");
    assert_nodes_give("y = Range(a,b,c);", "f32[] 0; f32[] 1.1; f32[] .5", "f32[3] 0 .5 1");
    assert_nodes_give("y = Range(a,b,c);", "f64[] 1; f64[] 0; f64[] -.5", "f64[2] 1 .5");
    assert_nodes_give("y = Range(a,b,c);", "i64[] 3; i64[] 1; i64[] 1", "i64[0]");
    assert_nodes_fail("y = Range(a,b,c);", "i64[] 0; i64[] 1; i64[] 0", INGOT_BAD_MODEL,
                      "the step is 0");
}
