#include "tests/unit/runtime/ops/nodes.h"

#define LINEAR_ATTENTION(inputs, rule)                                                            \
    "opset 27; y,z = LinearAttention(" inputs ") q_num_heads=1 kv_num_heads=1 update_rule='" rule \
    "';"

TEST(linear_attention_accumulates_keys_times_values)
{
    assert_nodes_give(LINEAR_ATTENTION("a,a,b", "linear"), "f32[1,2,1] 1 2; f32[1,2,1] 3 4",
                      "f32[1,2,1] 3 22; f32[1,1,1,1] 11");
}

TEST(linear_attention_of_no_tokens_keeps_its_state)
{
    assert_nodes_give(LINEAR_ATTENTION("a,a,a,b,a,a", "gated_delta"), "f32[1,0,1]; f32[1,1,1,1] 7",
                      "f32[1,0,1]; f32[1,1,1,1] 7");
}

TEST(linear_attention_takes_the_inputs_of_its_rule_alone)
{
    assert_nodes_fail(LINEAR_ATTENTION("a,a,a", "gated"), "f32[1,1,1] 1", INGOT_BAD_MODEL,
                      "input 4 is missing");
    assert_nodes_fail(LINEAR_ATTENTION("a,a,a,,a", "linear"), "f32[1,1,1] 1", INGOT_BAD_MODEL,
                      "no use for");
}

TEST(a_causal_convolution_hands_on_its_last_inputs)
{
    assert_nodes_give("opset 27; weight k f32[1,1,3] 100 10 1; y,z = CausalConvWithState(a,k,,b);",
                      "f32[1,1,1] 3; f32[1,1,2] 1 2", "f32[1,1,1] 123; f32[1,1,2] 2 3");
}
