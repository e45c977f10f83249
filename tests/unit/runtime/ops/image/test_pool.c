#include "tests/unit/runtime/ops/nodes.h"

TEST(unpooling_puts_elements_at_their_indices)
{
    assert_nodes_give("y = MaxUnpool(a,b) kernel_shape=[2] strides=[2];",
                      "f32[1,1,2] 5 6; i64[1,1,2] 1 2", "f32[1,1,4] 0 5 6 0");
    assert_nodes_fail("y = MaxUnpool(a,b) kernel_shape=[2];", "f32[1,1,1] 5; i64[1,1,1] 2",
                      INGOT_BAD_MODEL, "index 2, at position 0, is out of range");
}

TEST(the_indices_of_a_pooling_count_in_the_shape_of_its_input)
{
    assert_model_gives(
        "input a f32[1,2,N]; p,i = MaxPool(a) kernel_shape=[2] strides=[2]; s = Shape(a);"
        "y = MaxUnpool(p,i,s) kernel_shape=[2] strides=[2]; output y;",
        "f32[1,2,3] 1 2 9 4 3 9", "f32[1,2,3] 0 2 0 4 0 0");
}
