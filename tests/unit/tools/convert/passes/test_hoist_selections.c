#include "tests/unit/tools/convert/passes/rewrites.h"

/* The norm makes -1/2 and 1/2 of the second token, and the layer 1/2 and 1 of those. */
#define BLOCK                                                                               \
    "input x f32[B,T,2]; weight w f32[2,2] 1 2 2 4; weight g f32[2] 1 1; weight i i64[] 1;" \
    "n = LayerNormalization(x,g) axis=2 epsilon=3.0; d = MatMul(n,w); h = Add(d,x);"
#define TOKENS "f32[1,2,2] 5 5 1 3"

TEST(a_token_is_chosen_before_the_layers_that_treat_each_alone)
{
    assert_rewritten(BLOCK "y = Gather(h,i) axis=1; output y;", "gather layer_norm dense", TOKENS,
                     "f32[1,2] 1.5 4");
    assert_rewritten(BLOCK "weight a i64[1] -1; weight b i64[1] 9; weight c i64[1] -2;"
                           "m = Mul(h,x); y = Slice(m,a,b,c); output y;",
                     "slice layer_norm dense multiply", TOKENS, "f32[1,1,2] 1.5 12");
}

TEST(what_has_another_reader_is_computed_whole)
{
    assert_rewritten(BLOCK "y = Gather(h,i) axis=1; output y; output n;",
                     "layer_norm gather gather dense", TOKENS,
                     "f32[1,2] 1.5 4; f32[1,2,2] 0 0 -.5 .5");
    assert_rewritten(BLOCK "y = Gather(h,i) axis=1; output y; output h;", "layer_norm dense gather",
                     TOKENS, "f32[1,2] 1.5 4; f32[1,2,2] 5 5 1.5 4");
}

TEST(a_choice_of_channels_stays)
{
    assert_rewritten(BLOCK "y = Gather(h,i) axis=-1; output y;", "layer_norm dense gather", TOKENS,
                     "f32[1,2] 5 4");
}

TEST(a_choice_stays_after_what_mixes_the_rows_or_may_repeat_one)
{
    assert_rewritten(BLOCK "s = Softmax(h) axis=1; y = Gather(s,i) axis=1; output y;",
                     "layer_norm dense softmax gather", TOKENS, "f32[1,2] .02931223 .26894142");
    assert_rewritten(BLOCK "input z f32[B,S,2]; m = Mul(h,z); y = Gather(m,i) axis=1; output y;",
                     "layer_norm dense multiply gather", TOKENS "; f32[1,1,2] 2 3",
                     "f32[1,2] 3 12");
}
