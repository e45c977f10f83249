/* Subnormal numbers count, except in a layer whose weights have decayed. */
#include <math.h>

#include "tests/unit/runtime/ops/nodes.h"

TEST(elementwise_operators_keep_them)
{
    assert_nodes_give("s = Add(a,b); y = Log(s);", "f32[2] 0 1e-40; f32[] 1e-38",
                      "f32[2] -87.498234 -87.488283");
    assert_nodes_give("s = Add(a,b); l = Log(s); y = Mul(a,l);", "f32[1] 0; f32[] 1e-45",
                      "f32[1] 0");
    assert_nodes_give("y = Div(a,b);", "f32[5] 1e-39 2e-39 3e-39 0 -1e-39; f32[] 1e-39",
                      "f32[5] 1 2 3 0 -1");
    assert_nodes_give("y = Greater(a,b);", "f32[2] 1e-45 0; f32[] 0", "bool[2] 1 0");
    assert_nodes_give("y = Log(a);", "f64[1] 1e-310", "f64[1] -713.80137882815");
}

TEST(exponentials_reach_them)
{
    assert_nodes_give("e = Exp(a); y = Log(e);", "f32[5] -87 -88 -90 -105 -inf",
                      "f32[5] -87 -88 -90 -inf -inf");
    assert_nodes_give("e = Softmax(a); y = Log(e);", "f32[3] 0 -90 -inf", "f32[3] 0 -90 -inf");
}

TEST(a_layer_with_ordinary_weights_keeps_them)
{
    assert_nodes_give("p = MatMul(a,b); y = Log(p);", "f32[1,2] 1e-39 0; f32[2,1] 2 1",
                      "f32[1,1] -89.107671");
    assert_nodes_give("y = Gemm(a,b);", "f32[1,1] 1e-39; f32[1,1] 1e38", "f32[1,1] 0.1");
    assert_nodes_give("p = Conv(a,b,c); y = Log(p);", "f32[1,1,1] 0; f32[1,1,1] 1; f32[1] 1e-38",
                      "f32[1,1,1] -87.498234");
}

TEST(what_follows_a_layer_with_decayed_weights_keeps_them)
{
    const char *inputs = "f32[1,2] 0 0; f32[2,1] 1 1e-40; f32[] 1e-38";

    assert_nodes_give("p = MatMul(a,b); s = Add(p,c); y = Log(s);", inputs, "f32[1,1] -87.498234");
    assert_nodes_give("p = MatMul(a,b); s = Clip(p,c); y = Log(s);", inputs, "f32[1,1] -87.498234");
}

/* The workers must change their mode with the caller, both ways. */
TEST(all_threads_treat_them_alike)
{
    const char *model = "input x f32[1024,256]; weight one f32[256,256] random;"
                        "weight tiny f32[] 1e-38; w = Mul(one,tiny); p = MatMul(x,w);"
                        "zero = Sub(p,p); s = Add(zero,tiny); y = Log(s); output y;";
    float *x = NULL;
    float *y = NULL;
    tensor_list inputs = {{floats_to_fill("1024,256", &x)}, 1};
    ingot_tensor expected = floats_to_fill("1024,256", &y);

    for (size_t i = 0; i < expected.bytes / sizeof *y; i++) {
        x[i] = 0;
        y[i] = (float)log(1e-38);
    }
    assert_threads_agree_on(model, &inputs, expected);
}
