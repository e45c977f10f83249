#include "tests/unit/tools/convert/passes/rewrites.h"

/* From the tokens 0 and 1 come the queries 1 and 0, the keys 0 and ln 3, and the values 4 and 8. */
#define WEIGHTS                                                                        \
    "opset 23; input x f32[1,T,1]; weight a f32[1,1] -1; weight b f32[1,1] 1.0986123;" \
    "weight c f32[1,1] 4; weight one f32[1] 1; weight four f32[1] 4;"
#define QUERIES(x) "p = MatMul(" x ",a); q = Add(p,one);"
#define VALUES "u = MatMul(x,c); v = Add(u,four);"
#define ATTEND "y = Attention(q,k,v) q_num_heads=1 kv_num_heads=1; output y;"
#define TOKENS "f32[1,2,1] 0 1"

TEST(layers_on_one_input_become_one_with_or_without_a_bias)
{
    assert_rewritten(WEIGHTS QUERIES("x") "k = MatMul(x,b);" VALUES ATTEND,
                     "dense attention reshape", TOKENS, "f32[1,2,1] 7 6");
}

TEST(queries_from_elsewhere_keep_their_layer)
{
    assert_rewritten(WEIGHTS "input z f32[1,S,1];" QUERIES("z") "k = MatMul(x,b);" VALUES ATTEND,
                     "dense dense attention reshape", TOKENS "; f32[1,3,1] 1 0 2",
                     "f32[1,3,1] 6 7 5");
}

TEST(a_layer_with_an_activation_or_another_reader_stays)
{
    assert_rewritten(WEIGHTS "p = MatMul(x,a); q = Relu(p); k = MatMul(x,b);" VALUES ATTEND,
                     "dense dense attention reshape", TOKENS, "f32[1,2,1] 6 6");
    assert_rewritten(WEIGHTS QUERIES("x") "k = MatMul(x,b);" VALUES ATTEND "output v;",
                     "dense dense attention reshape", TOKENS, "f32[1,2,1] 7 6; f32[1,2,1] 4 8");
}

TEST(shared_weights_are_not_copied)
{
    assert_rewritten(WEIGHTS QUERIES("x") "k = MatMul(x,b); v = MatMul(x,b);" ATTEND,
                     "dense dense dense attention reshape", TOKENS,
                     "f32[1,2,1] .82395922 .54930614");
}
