#include "tests/unit/tools/convert/rewrites.h"

TEST(computed_sizes_become_a_constant)
{
    assert_rewritten("input x f32[N,4]; weight t i64[2] 2 2; n = Shape(x) end=1;"
                     "s = Concat(n,t) axis=0; y = Reshape(x,s); output y;",
                     "reshape", "f32[1,4] 1 2 3 4", "f32[1,2,2] 1 2 3 4");
    assert_rewritten("input x f32[N,2]; y = Flatten(x) axis=2; output y;", "reshape", "f32[0,2]",
                     "f32[0,1]");
}

TEST(a_reshape_or_expand_to_the_same_shape_goes)
{
    assert_rewritten("input x f32[N,M]; s = Shape(x); r = Reshape(x,s); e = Expand(r,s);"
                     "y = Neg(e); output y;",
                     "negate", "f32[1,2] 1 2", "f32[1,2] -1 -2");
}

TEST(sizes_that_no_constant_can_say_stay_computed)
{
    assert_rewritten("input x f32[N,M]; input s i64[2]; y = Reshape(x,s); output y;", "reshape",
                     "f32[1,2] 1 2; i64[2] 2 1", "f32[2,1] 1 2");
    assert_rewritten("input x f32[N]; input t f32[M]; s = Shape(t); y = Expand(x,s); output y;",
                     "shape expand", "f32[1] 7; f32[2] 0 0", "f32[2] 7 7");
}
