#include "tests/unit/runtime/ops/nodes.h"

TEST(a_mask_vector_has_ends_and_perhaps_starts)
{
    const char *nodes = "y = com.microsoft.MultiHeadAttention(a,b,b,,c) num_heads=1;";

    assert_nodes_give(nodes, "f32[1,1,1] 0; f32[1,3,1] 2 4 9; i32[1] 2", "f32[1,1,1] 3");
    assert_nodes_give(nodes, "f32[1,1,1] 0; f32[1,3,1] 2 4 9; i32[2] 2 1", "f32[1,1,1] 4");
}

TEST(projected_attention_stacks_its_keys_and_values)
{
    assert_nodes_give("y,z = com.microsoft.Attention(a,b) num_heads=1 unidirectional=1;",
                      "f32[1,2,1] 1 3; f32[1,3] 0 1 2", "f32[1,2,1] 2 4; f32[2,1,1,2,1] 1 3 2 6");
}

TEST(shared_buffers_are_refused_by_name)
{
    assert_nodes_fail("y = com.microsoft.Attention(a,b) num_heads=1 past_present_share_buffer=1;",
                      "f32[1,1,1] 1; f32[1,3] 0 1 2", INGOT_UNSUPPORTED, "share_buffer");
    assert_nodes_fail("y = com.microsoft.MultiHeadAttention(a,a,a,,,,,,b) num_heads=1;",
                      "f32[1,1,1] 1; i32[1] 0", INGOT_UNSUPPORTED, "past_sequence_length");
}
