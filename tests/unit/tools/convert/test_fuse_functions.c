#include "tests/unit/tools/convert/rewrites.h"

#define GATE \
    "weight r f32[] 1.4142135; weight one f32[] 1; d = Div(x,r); e = Erf(d); g = Add(e,one);"
#define OPERANDS "input x f32[N,2]; weight w f32[2] 2 4;"
#define NORM(axis)                                                                     \
    "weight e f32[] 3; m = ReduceMean(x) axes=[" axis "]; d = Sub(x,m); q = Mul(d,d);" \
    "v = ReduceMean(q) axes=[" axis "]; t = Add(v,e); r = Sqrt(t); n = Div(d,r);"

TEST(gelu_is_found_in_any_order_of_its_factors)
{
    assert_rewritten("input x f32[2]; weight h f32[] .5;" GATE
                     "p = Mul(x,g); y = Mul(p,h); output y;",
                     "gelu", "f32[2] -1 2", "f32[2] -.15865525 1.9544997");
    assert_rewritten("input x f32[2]; weight h f32[] 2;" GATE
                     "p = Div(x,h); y = Mul(g,p); output y;",
                     "gelu", "f32[2] -1 2", "f32[2] -.15865525 1.9544997");
}

TEST(what_only_resembles_gelu_stays)
{
    assert_rewritten("input x f32[1];" GATE "y = Mul(x,g); output y;", "divide erf add multiply",
                     "f32[1] 2", "f32[1] 3.9089995");
    assert_rewritten("input x f32[1]; weight h f32[1,1] .5;" GATE
                     "p = Mul(x,g); y = Mul(p,h); output y;",
                     "divide erf add multiply multiply", "f32[1] 2", "f32[1,1] 1.9544997");
}

TEST(silu_needs_the_same_value_on_both_sides)
{
    assert_rewritten("input x f32[1]; s = Sigmoid(x); y = Mul(s,x); output y;", "silu", "f32[1] 2",
                     "f32[1] 1.7615942");
    assert_rewritten("input x f32[1]; input z f32[1]; s = Sigmoid(z); y = Mul(s,x); output y;",
                     "sigmoid multiply", "f32[1] 2; f32[1] 0", "f32[1] 1");
}

TEST(layer_norm_takes_its_scale_and_then_its_bias)
{
    assert_rewritten(OPERANDS NORM("-1") "s = Mul(w,n); y = Add(s,w); output y;", "layer_norm",
                     "f32[1,2] 1 3", "f32[1,2] 1 6");
    assert_rewritten(OPERANDS NORM("1") "s = Add(n,w); y = Mul(s,w); output y;",
                     "layer_norm multiply", "f32[1,2] 1 3", "f32[1,2] 3 18");
    assert_rewritten(OPERANDS NORM("1") "y = Mul(n,w); output y; output n;", "layer_norm multiply",
                     "f32[1,2] 1 3", "f32[1,2] -1 2; f32[1,2] -.5 .5");
}

TEST(a_norm_over_another_axis_stays_even_where_the_rank_is_unknown)
{
    assert_rewritten("input x f32[...];" NORM("-2") "output n;",
                     "reduce_mean subtract multiply reduce_mean add sqrt divide", "f32[2,1] 1 3",
                     "f32[2,1] -.5 .5");
}
