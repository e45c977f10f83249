#include "tests/unit/runtime/ops/nodes.h"

TEST(slice_clamps_distant_bounds_and_steps_either_way)
{
    assert_nodes_give("y = Slice(a,b,c);",
                      "f32[2,3] 1 2 3 4 5 6; i64[2] 1 -2; i64[2] 99 0x7fffffffffffffff",
                      "f32[1,2] 5 6");
    assert_nodes_give("y = Slice(a,b,c,d,e);",
                      "u8[1,5] 1 2 3 4 5; i32[1] 99; i32[1] -99; i32[1] -1; i32[1] -2",
                      "u8[1,3] 5 3 1");
    assert_nodes_give("y = Slice(a,b,c,,b);", "i64[3] 1 2 3; i64[1] -1; i64[1] 0x8000000000000000",
                      "i64[3] 3 2 1");
    assert_nodes_give("y = Slice(a,b,c,,b);",
                      "i64[3] 1 2 3; i64[1] -1; i64[1] -9223372036854775807", "i64[3] 3 2 1");
    assert_nodes_give("y = Slice(a,b,c);", "f32[2] 1 2; i64[1] 2; i64[1] 1", "f32[0]");
    assert_nodes_fail("y = Slice(a,b,b,b,b);", "f32[1] 1; i64[1] 0", INGOT_BAD_MODEL,
                      "a step is 0");
    assert_nodes_fail("y = Slice(a,b,c);", "f32[1] 1; i64[1] 0; i64[2] 1 1", INGOT_BAD_MODEL,
                      "differ in length");
}
