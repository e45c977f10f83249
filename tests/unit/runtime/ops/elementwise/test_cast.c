#include "tests/unit/runtime/ops/nodes.h"

TEST(casts_truncate_wrap_and_round_to_even)
{
    assert_nodes_give("y = Cast(a) to=7; z = Cast(a) to=9; w = Cast(a) to=11;",
                      "f32[3] -1.75 0 2.5", "i64[3] -1 0 2; bool[3] 1 0 1; f64[3] -1.75 0 2.5");
    assert_nodes_give("y = Cast(a) to=2; z = Cast(a) to=5; w = Cast(a) to=9;", "i32[2] 256 -1",
                      "u8[2] 0 255; i16[2] 256 -1; bool[2] 1 1");
    assert_nodes_give("y = Cast(a) to=10; z = Cast(a) to=16;", "f32[3] 1 2049 65536",
                      "f16[3] 0x3c00 0x6800 0x7c00; bf16[3] 0x3f80 0x4500 0x4780");
    assert_nodes_give("y = CastLike(a,b);", "u64[1] 0x8000000000000000; f32[0]",
                      "f32[1] 9223372036854775808");
    assert_nodes_give("y = Cast(a) to=1;", "i8[0]", "f32[0]");
}
