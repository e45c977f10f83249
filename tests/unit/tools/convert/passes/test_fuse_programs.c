#include "tests/unit/support/models.h"

static void assert_fused(const char *model, const char *operators, const char *inputs,
                         const char *outputs)
{
    ck_assert_str_eq(operators_of(model, NULL), operators);
    assert_model_gives(model, inputs, outputs);
}

/* A program is defined by the nodes that it stands for. */
static void assert_fuses_to(const char *model, const char *operators, const char *input_text)
{
    byte_string source = onnx_from_text(model);
    tensor_list inputs = tensors_from_text(input_text);
    test_model opened[2];
    ingot_tensor outputs[2] = {{0}};
    ingot_error error;

    ck_assert_str_eq(operators_of(model, NULL), operators);
    for (int fuses = 0; fuses < 2; fuses++) {
        ingot_convert_options options = {.skipped_passes = fuses ? 0 : INGOT_PASS_PROGRAMS};
        byte_string converted;
        ASSERT_OK(convert_bytes(source, &options, &converted, &error), error);
        opened[fuses] = open_test_model(converted, &(ingot_session_options){.threads = 3});
        ASSERT_OK(ingot_run(opened[fuses].session, inputs.items, inputs.count, &outputs[fuses], 1,
                            NULL, &error),
                  error);
    }
    assert_tensors_match(&outputs[1], &outputs[0], 0);
    ingot_arena_destroy(opened[0].arena);
    ingot_arena_destroy(opened[1].arena);
}

TEST(a_value_with_several_readers_stays_inside)
{
    assert_fused("input x f32[N]; n = Neg(x); a = Abs(n); y = Mul(n,a); output y;", "program",
                 "f32[2] 2 -3", "f32[2] -4 9");
}

TEST(a_value_that_others_read_ends_a_program)
{
    assert_fused("input x f32[N]; a = Abs(x); n = Neg(a); s = Mul(n,n); y = Add(s,x); output y;"
                 "output n;",
                 "program program", "f32[2] 2 -3", "f32[2] 6 6; f32[2] -2 -3");
}

TEST(what_is_broadcast_is_computed_once)
{
    assert_fuses_to("input x f32[9,20]; input g f32[1,20]; s = Sigmoid(g); y = Mul(x,s); output y;",
                    "sigmoid multiply", "f32[9,20] random; f32[1,20] random");
}

TEST(a_constant_of_one_element_may_add_axes)
{
    assert_fused("input x f32[N]; weight w f32[1,1] 2; n = Neg(x); m = Mul(n,w); y = Abs(m);"
                 "output y;",
                 "program", "f32[2] 1 -3", "f32[1,2] 2 6");
}

TEST(a_long_chain_becomes_several_programs)
{
    const char *nodes = "input x f32[N]; weight one f32[] 1; t0 = Neg(x);";

    for (int i = 0; i < 40; i++)
        nodes = test_format("%s t%d = Add(t%d,one);", nodes, i + 1, i);
    assert_fused(test_format("%s output t40;", nodes), "program program program", "f32[2] 1 2",
                 "f32[2] 39 38");
}

TEST(a_sum_of_many_inputs_becomes_several_programs)
{
    const char *nodes = "input t0 f32[N];";
    const char *inputs = "f32[1] 0";

    for (int i = 1; i <= 10; i++) {
        nodes = test_format("%s input x%d f32[N]; t%d = Add(t%d,x%d);", nodes, i, i, i - 1, i);
        inputs = test_format("%s; f32[1] %d", inputs, i);
    }
    assert_fused(test_format("%s output t10;", nodes), "program program", inputs, "f32[1] 55");
}

TEST(a_dense_layer_takes_on_slopes_for_its_channels)
{
    assert_fused("input x f32[N,2]; weight w f32[2,2] 1 0 0 1; weight s f32[2] 0.5 3;"
                 "d = MatMul(x,w); y = PRelu(d,s); output y;",
                 "dense", "f32[2,2] -2 -2 4 5", "f32[2,2] -1 -6 4 5");
}

static const struct {
    const char *weights;
    const char *attributes;
    const char *operators;
} convolutions[] = {
    {"48,48,1,1", "", "transpose conv transpose"},
    {"48,16,3,3", "group=3 strides=[2,2]", "transpose conv transpose"},
    {"48,48,3,3", "pads=[1,1,1,1]", "transpose winograd_conv transpose"},
    {"48,1,3,3", "group=48", "transpose depthwise_conv transpose"},
    {"48,1,2,2", "group=48", "transpose depthwise_conv transpose"},
};

LOOP_TEST(a_convolution_takes_on_a_formula, COUNT_OF(convolutions))
{
    assert_fuses_to(
        test_format("input x f32[1,48,13,15]; weight w f32[%s] random;"
                    "weight s f32[48,1,1] random; weight b f32[48,1,1] random;"
                    "weight k f32[] 0.05; c = Conv(x,w) %s; m = Mul(c,k); p = PRelu(m,s);"
                    "t = Tanh(p); u = Mul(t,m); y = Add(u,b); output y;",
                    convolutions[_i].weights, convolutions[_i].attributes),
        convolutions[_i].operators, "f32[1,48,13,15] random");
}

TEST(each_layer_of_a_bottleneck_keeps_its_program)
{
    assert_fuses_to(
        "input x f32[1,4,14,9]; weight e f32[70,4,1,1] random;"
        "weight f f32[70,1,3,3] random; weight p f32[9,70,1,1] random;"
        "weight s f32[70,1,1] random; weight t f32[70,1,1] random;"
        "weight u f32[9,1,1] random; a = Conv(x,e); b = PRelu(a,s);"
        "c = Conv(b,f) group=70; d = PRelu(c,t); g = Conv(d,p); y = PRelu(g,u); output y;",
        "transpose bottleneck transpose", "f32[1,4,14,9] random");
}

TEST(a_layer_with_another_reader_keeps_its_output)
{
    assert_fused("input x f32[N,2]; weight w f32[2,2] 1 0 0 1; d = MatMul(x,w); n = Neg(d);"
                 "y = Abs(n); output y; output d;",
                 "dense program", "f32[1,2] -2 3", "f32[1,2] 2 3; f32[1,2] -2 3");
}
