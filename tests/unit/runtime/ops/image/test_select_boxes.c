#include "tests/unit/runtime/ops/nodes.h"

#define BOXES "f32[1,3,4] 0 0 2 2 0 1 2 3 5 5 6 6; f32[1,1,3] 0.5 0.75 0.25"

TEST(boxes_are_limited_by_count_overlap_and_score)
{
    assert_nodes_give("y = NonMaxSuppression(a,b,c); z = NonMaxSuppression(a,b,c,d);"
                      "w = NonMaxSuppression(a,b,c,d,d);",
                      BOXES "; i64[1] 9223372036854775807; f32[1] 0.5",
                      "i64[2,3] 0 0 1 0 0 2; i64[3,3] 0 0 1 0 0 0 0 0 2; i64[1,3] 0 0 1");
}

TEST(no_box_may_be_selected)
{
    assert_nodes_give("y = NonMaxSuppression(a,b);", BOXES, "i64[0,3]");
    assert_nodes_give("y = NonMaxSuppression(a,b,c);", "f32[1,0,4]; f32[1,2,0]; i64[] 5",
                      "i64[0,3]");
}

TEST(every_box_needs_a_score)
{
    assert_nodes_fail("y = NonMaxSuppression(a,b);", "f32[1,1,4] 0 0 1 1; f32[1,1,2] 1 2",
                      INGOT_BAD_MODEL, "expected boxes [B,N,4]");
}
