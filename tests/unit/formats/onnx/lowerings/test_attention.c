#include "tests/unit/runtime/ops/nodes.h"

TEST(a_short_mask_broadcasts_in_opset_23_and_is_padded_from_24)
{
    const char *inputs = "f32[1,1,1,1] 0; f32[1,1,2,1] 2 4; bool[1,1] 1";

    assert_nodes_give("opset 23; y = Attention(a,b,b,c);", inputs, "f32[1,1,1,1] 3");
    assert_nodes_give("opset 24; y = Attention(a,b,b,c);", inputs, "f32[1,1,1,1] 2");
}

TEST(causal_queries_follow_the_past_and_caches_keep_their_types)
{
    assert_nodes_give("opset 23; y,z,w = Attention(a,a,b,,c,d) is_causal=1;",
                      "f32[1,1,2,1] 0 0; f64[1,1,2,1] 3 8; f32[1,1,1,1] 5; f64[1,1,1,1] 1",
                      "f32[1,1,2,1] 2 4; f32[1,1,3,1] 5 0 0; f64[1,1,3,1] 1 3 8");
}

TEST(an_attention_scale_of_zero_is_not_the_default)
{
    assert_nodes_give("opset 23; y = Attention(a,a,a) scale=0.0;", "f32[1,1,2,1] 2 4",
                      "f32[1,1,2,1] 3 3");
}

TEST(attention_refuses_attributes_out_of_range)
{
    assert_nodes_fail("opset 23; y = Attention(a,a,a);", "f32[1,1,1] 1", INGOT_BAD_MODEL,
                      "0 heads");
    assert_nodes_fail("opset 23; y = Attention(a,a,a) qk_matmul_output_mode=4;", "f32[1,1,1,1] 1",
                      INGOT_BAD_MODEL, "qk_matmul_output_mode");
}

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
