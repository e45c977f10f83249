#include "tests/unit/runtime/ops/nodes.h"

TEST(shifts_bring_in_zeros_and_may_pass_the_width)
{
    const char *nodes = "y = BitShift(a,b) direction='LEFT'; z = BitShift(a,b) direction='RIGHT';";

    assert_nodes_give(nodes, "u8[] 129; u8[3] 1 8 200", "u8[3] 2 0 0; u8[3] 64 0 0");
    assert_nodes_give(nodes, "u64[] 0x8000000000000001; u64[2] 63 64",
                      "u64[2] 0x8000000000000000 0; u64[2] 1 0");
    assert_nodes_fail(nodes, "i8[] -1; i8[] 1", INGOT_UNSUPPORTED, "only unsigned");
}

TEST(bits_need_suitable_types)
{
    assert_nodes_fail("y = BitwiseAnd(a,a);", "f32[] 1", INGOT_UNSUPPORTED, "expected i64");
    assert_nodes_fail("opset 26; y = BitCast(a) to=7;", "f32[] 1", INGOT_BAD_MODEL, "same width");
}
