#include "tests/unit/runtime/ops/nodes.h"

TEST(matmul_broadcasts_batches_and_takes_vectors)
{
    assert_nodes_give("y = MatMul(a,b);", "f32[2,1,1,2] 1 2 3 4; f32[2,2,1] 1 0 1 1",
                      "f32[2,2,1,1] 1 3 3 7");
    assert_nodes_give("y = MatMul(a,b); z = MatMul(b,a); w = MatMul(a,a);",
                      "f32[2] 1 2; f32[2,2] 1 2 3 4", "f32[2] 7 10; f32[2] 5 11; f32[] 5");
    assert_nodes_give("y = MatMul(a,b);", "f64[2,1,2] 1 2 3 4; f64[2,2] 1 2 3 4",
                      "f64[2,1,2] 7 10 15 22");
    assert_nodes_give("y = MatMul(a,b);", "i64[1,2] -1 2; i64[2,2,1] 1 2 3 4", "i64[2,1,1] 3 5");
    assert_nodes_fail("y = MatMul(a,b);", "f32[1,2] 1 2; f32[1,2] 1 2", INGOT_BAD_MODEL,
                      "cannot multiply f32[1,2] by f32[1,2]");
}

TEST(a_product_of_no_depth_is_zero_in_memory_that_was_used_before)
{
    assert_nodes_give("t = Neg(c); z = ReduceSum(t); p = MatMul(a,b); y = Abs(p);",
                      "f32[2,0]; f32[0,3]; f32[6] 1 2 3 4 5 6", "f32[2,3] 0 0 0 0 0 0; f32[1] -21");
}
