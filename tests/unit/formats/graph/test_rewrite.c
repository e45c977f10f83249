#include "tests/unit/tools/convert/passes/rewrites.h"

#define COUNTED "input n i64[]; input x f32[1]; z = Neg(x);"
#define TURN "body=(input i; input go; input p; output go;"

TEST(a_loop_that_nothing_reads_goes_with_all_that_fed_it)
{
    assert_rewritten(COUNTED "y = Loop(n,,z) " TURN "s = Add(p,p); output s;);"
                             "w = Add(x,x); output w;",
                     "add", "i64[] 3; f32[1] 2", "f32[1] 4");
}

TEST(an_unread_loop_around_a_branch_stays_whole)
{
    assert_model_gives(COUNTED "y = Loop(n,,z) " TURN "c = Less(i,n); v = If(c)"
                               "then_branch=(t = Add(p,p); output t;)"
                               "else_branch=(t = Neg(p); output t;); output v;); output z;",
                       "i64[] 3; f32[1] 2", "f32[1] -2");
}
