#include "tests/unit/runtime/ops/nodes.h"

#define IMAGE "f32[1,1,2] 1 2; f32[1,1,1] 3"
#define GROUPED "y = com.microsoft.GroupQueryAttention"
#define HEADS " num_heads=1 kv_num_heads=1"
#define TOKENS "f32[1,1,1] 1; i32[1] 0; i32[] 1"

static const struct {
    const char *nodes;
    const char *inputs;
    const char *words;
} skipped[] = {
    {"y = Relu(a) ceiling=6.0;", "f32[] 1", "node \"y\" (Relu): the attribute \"ceiling\" is not"},
    {"y = com.microsoft.Gelu(a) broadcast=1;", "f32[] 1", "the attribute \"broadcast\""},
    {"y = Add(a,a) axis=0;", "f32[1] 1", "the attribute \"axis\""},
    {"y = Clip(a) max=0.5;", "f32[1] 1", "the attribute \"max\""},
    {"y = Elu(a) alpha=1.0 alpha=2.0;", "f32[1] 1", "the attribute \"alpha\""},
    {"y = Squeeze(a,b) axes=[1];", "f32[1,1] 1; i64[1] 0", "the attribute \"axes\""},
    {"y = Constant() value_int=1 value_ints=[2];", "", "the attribute \"value_ints\""},
    {"y = RNN(a,a,a) hidden_size=1 input_forget=1;", "f32[1,1,1] 1",
     "the attribute \"input_forget\""},
    {"y = Relu(a,a);", "f32[] 1", "node \"y\" (Relu): input 1, \"a\", is not supported"},
    {"y = MatMul(a,a,a);", "f32[1] 1", "input 2, \"a\","},
    {"y = Conv(a,b,,a);", IMAGE, "input 3, \"a\","},
    {"opset 6; y = Clip(a,a);", "f32[] 1", "input 1, \"a\","},
    {"y = RNN(a,a,a,,,,a) hidden_size=1;", "f32[1,1,1] 1", "input 6, \"a\","},
    {GROUPED "(a,a,a,,,b,c,,,,,,,,a,a)" HEADS ";", TOKENS, "input 14, \"a\","},
    {"y,z = Relu(a);", "f32[] 1", "node \"y\" (Relu): output 1, \"z\", is not supported"},
    {"y,z = AveragePool(a) kernel_shape=[1];", IMAGE, "output 1, \"z\","},
    {"y = Mod(a,a) fmod=2;", "f32[] 1", "fmod = 2 is not supported"},
    {"y = Cast(a) to=1 round_mode='odd';", "f32[] 1", "round_mode = \"odd\""},
    {"y = RNN(a,a,a) layout=2;", "f32[1,1,1] 1", "layout = 2"},
    {"opset 6; y = Dropout(a) is_test=0;", "f32[] 1", "training mode"},
    {GROUPED "(a,a,a,,,b,c)" HEADS " causal=2;", TOKENS, "causal = 2"},
    {GROUPED "(a,a,a,,,b,c)" HEADS " causal=0 local_window_size=1;", TOKENS, "local_window_size"},
    {"function my.F (input p; q = Relu(p) ceiling=@top; output q;); y = my.F(a) top=6.0;",
     "f32[] 1", "the attribute \"ceiling\""},
};

LOOP_TEST(what_a_lowering_would_skip_is_refused_by_name, COUNT_OF(skipped))
{
    assert_nodes_fail(skipped[_i].nodes, skipped[_i].inputs, INGOT_UNSUPPORTED, skipped[_i].words);
}

static const struct {
    const char *nodes;
    const char *words;
} malformed[] = {
    {"y = Elu(a) alpha=2;", "the attribute \"alpha\" must be a float"},
    {"y = Softmax(a) axis=1.0;", "the attribute \"axis\" must be an integer"},
    {"y = Gelu(a) approximate=1;", "the attribute \"approximate\" must be a string"},
    {"y = ReduceMax(a) axes=2;", "the attribute \"axes\" must be a list of integers"},
    {"y = Conv(a,b) kernel_shape=[2];", "kernel_shape is not that of the weights"},
    {"y = Conv(a,b) auto_pad='VALID' pads=[1,1];", "both pads and auto_pad"},
    {"y = MaxPool(a) kernel_shape=[2] auto_pad='SAME_UPPER' pads=[1,0];", "both pads and auto_pad"},
    {"y,z = Split(a) axis=2 num_outputs=3;", "num_outputs"},
};

LOOP_TEST(an_attribute_of_the_wrong_type_or_at_odds_with_the_node_is_refused, COUNT_OF(malformed))
{
    assert_nodes_fail(malformed[_i].nodes, IMAGE, INGOT_BAD_MODEL, malformed[_i].words);
}

TEST(what_cannot_change_the_result_is_accepted)
{
    assert_nodes_give("opset 5; y = Add(a,a) broadcast=1 consumed_inputs=[0,0];", "f32[1] 1",
                      "f32[1] 2");
    assert_nodes_give("y = Neg(a,,) __source='line 7';", "f32[1] 1", "f32[1] -1");
    assert_nodes_give("y = Conv(a,b) kernel_shape=[1] auto_pad='SAME_UPPER' pads=[0,0];", IMAGE,
                      "f32[1,1,2] 3 6");
    assert_nodes_give(GROUPED "(a,a,a,,,b,c,a,a)" HEADS " rotary_interleaved=1;", TOKENS,
                      "f32[1,1,1] 1");
    assert_nodes_give("function my.F (input p; q = Relu(p) ceiling=@top; output q;); y = my.F(a);",
                      "f32[] 7", "f32[] 7");
}
