#include "tests/unit/runtime/ops/nodes.h"

TEST(a_quarter_turn_swaps_each_pair_and_leaves_the_rest)
{
    const char *inputs = "f32[1,1,1,5] 1 2 3 4 5; f32[1,1,2] 0 0; f32[1,1,2] 1 1";

    assert_nodes_give("opset 23; y = RotaryEmbedding(a,b,c) rotary_embedding_dim=4;", inputs,
                      "f32[1,1,1,5] -3 -4 1 2 5");
    assert_nodes_give("opset 23; y = RotaryEmbedding(a,b,c) rotary_embedding_dim=4 interleaved=1;",
                      inputs, "f32[1,1,1,5] -2 1 -4 3 5");
}

TEST(rotary_embedding_takes_no_tokens)
{
    assert_nodes_give("opset 23; y = RotaryEmbedding(a,b,b,c) num_heads=2;",
                      "f32[1,0,4]; f32[1,1] 1; i64[1,0]", "f32[1,0,4]");
}

TEST(packed_batches_are_refused_by_name)
{
    assert_nodes_fail("y = com.microsoft.RotaryEmbedding(a,b,a,a) is_packed_batching=1;",
                      "f32[1,1,2] 1 2; i64[1] 0", INGOT_UNSUPPORTED, "is_packed_batching");
}
