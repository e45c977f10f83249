#include "tests/unit/runtime/ops/nodes.h"

TEST(shape_gives_the_sizes_even_of_an_empty_tensor)
{
    assert_nodes_give("y = Shape(a); z = Shape(a) start=-2 end=-1; w = Size(a);", "f32[2,0,3]",
                      "i64[3] 2 0 3; i64[1] 0; i64[] 0");
    assert_nodes_give("y = Shape(a); z = Size(a);", "u8[] 1", "i64[0]; i64[] 1");
}
