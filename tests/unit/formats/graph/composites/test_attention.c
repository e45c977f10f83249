/* Where the queries are 0, all keys score alike, and a result is the mean of the values seen. */
#include "tests/unit/runtime/ops/nodes.h"

TEST(a_query_that_sees_no_key_yields_zeros)
{
    const char *nodes = "opset 23; y,,,z = Attention(a,b,b,c) qk_matmul_output_mode=3;";
    const char *outputs = "f32[1,1,2,1] 3 0; f32[1,1,2,2] .5 .5 0 0";

    assert_nodes_give(nodes, "f32[1,1,2,1] 0 0; f32[1,1,2,1] 2 4; bool[2,2] 1 1 0 0", outputs);
    assert_nodes_give(nodes, "f32[1,1,2,1] 0 0; f32[1,1,2,1] 2 4; f32[2,1] 0 -inf", outputs);
}

TEST(left_padding_sends_no_nan_through_a_second_causal_layer)
{
    assert_nodes_give("opset 23; t = Attention(a,b,b,c) is_causal=1;"
                      "y = Attention(a,t,t,c) is_causal=1;",
                      "f32[1,1,3,1] 0 0 0; f32[1,1,3,1] 9 2 6; bool[3] 0 1 1",
                      "f32[1,1,3,1] 0 2 3");
}

TEST(neighbouring_query_heads_share_their_keys)
{
    assert_nodes_give("opset 23; y = Attention(a,b,b) q_num_heads=4 kv_num_heads=2;",
                      "f32[1,1,4] 0 99 0 -99; f32[1,2,2] 1 5 3 9", "f32[1,1,4] 2 3 7 5");
    assert_nodes_fail("opset 23; y = Attention(a,b,b);", "f32[1,3,1,1] 0 0 0; f32[1,2,1,1] 1 2",
                      INGOT_BAD_MODEL, "cannot reshape");
}

TEST(attention_takes_no_queries_or_no_keys)
{
    const char *nodes = "opset 23; y = Attention(a,b,b) is_causal=1 q_num_heads=2 kv_num_heads=1;";

    assert_nodes_give(nodes, "f32[1,0,2]; f32[1,1,1] 1", "f32[1,0,2]");
    assert_nodes_give(nodes, "f32[1,1,2] 1 2; f32[1,0,1]", "f32[1,1,2] 0 0");
}
