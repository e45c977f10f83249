#include "tests/unit/runtime/ops/nodes.h"

TEST(comparisons_take_every_number_type_and_nan_compares_false)
{
    assert_nodes_give("y = Equal(a,b); z = Less(a,b); w = LessOrEqual(a,b);",
                      "f32[4] 1 2 3 nan; f32[] 2",
                      "bool[4] 0 1 0 0; bool[4] 1 0 0 0; bool[4] 1 1 0 0");
    assert_nodes_give("y = Equal(a,b); z = Greater(a,b); w = GreaterOrEqual(a,b);",
                      "f64[3] 1 2 3; f64[] 2", "bool[3] 0 1 0; bool[3] 0 0 1; bool[3] 0 1 1");
    assert_nodes_give("y = Equal(a,b); z = Less(a,b); w = LessOrEqual(a,b);",
                      "i64[3] -1 2 3; i64[] 2", "bool[3] 0 1 0; bool[3] 1 0 0; bool[3] 1 1 0");
}

TEST(connectives_take_any_nonzero_byte_as_true)
{
    assert_nodes_give("y = And(a,b); z = Or(a,b); w = Xor(a,b);", "bool[2,1] 0 2; bool[2] 0 1",
                      "bool[2,2] 0 0 0 1; bool[2,2] 0 1 1 1; bool[2,2] 0 1 1 0");
    assert_nodes_give("y = Not(a); z = Equal(a,b);", "bool[2] 0 2; bool[] 1",
                      "bool[2] 1 0; bool[2] 0 1");
}
