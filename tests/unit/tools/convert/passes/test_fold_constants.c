#include "tests/unit/tools/convert/passes/rewrites.h"

TEST(a_large_constant_is_computed_while_converting)
{
    assert_rewritten("input x f32[1]; weight w f32[40000] random; n = Neg(w); s = Add(w,n);"
                     "m = ReduceMax(s); y = Add(x,m); output y;",
                     "add", "f32[1] 3", "f32[1] 3");
}

TEST(a_constant_that_grows_much_is_left_to_the_run)
{
    assert_rewritten("input i i64[]; weight s i64[1] 100000;"
                     "c = ConstantOfShape(s) value={f32[1] 2}; y = Gather(c,i); output y;",
                     "expand gather", "i64[] 99999", "f32[] 2");
}
