#include "tests/unit/runtime/ops/nodes.h"

TEST(determinants_pivot_and_take_singular_and_empty_matrices)
{
    assert_nodes_give("y = Det(a);", "f32[3,2,2] 0 1 2 3 0 1 0 2 0 1 nan 2", "f32[3] -2 0 nan");
    assert_nodes_give("y = Det(a);", "f64[3,3] 2 -3 1 2 0 -1 1 4 5", "f64[] 49");
    assert_nodes_give("y = Det(a);", "f32[2,0,0]", "f32[2] 1 1");
}

TEST(a_determinant_needs_square_matrices)
{
    assert_nodes_fail("y = Det(a);", "f32[1,2] 1 2", INGOT_BAD_MODEL,
                      "square matrices, got f32[1,2]");
    assert_nodes_fail("y = Det(a);", "f32[1] 1", INGOT_BAD_MODEL, "square matrices");
}
