#include "tests/unit/runtime/ops/nodes.h"

TEST(arithmetic_broadcasts_both_operands)
{
    assert_nodes_give("y = Add(a,b); z = Sub(a,b); w = Mul(a,b);", "f32[2,1] 1 2; f32[2] 10 20",
                      "f32[2,2] 11 21 12 22; f32[2,2] -9 -19 -8 -18; f32[2,2] 10 20 20 40");
    assert_nodes_give("y = Add(a,b); z = Sub(a,b); w = Mul(a,b);", "f64[] 3; f64[2] 1 2",
                      "f64[2] 4 5; f64[2] 2 1; f64[2] 3 6");
    assert_nodes_give("y = Div(a,b); z = Pow(a,b);", "f32[3] 3 4 1; f32[3] 2 .5 0",
                      "f32[3] 1.5 8 inf; f32[3] 9 2 1");
    assert_nodes_give("y = Div(a,b); z = Pow(a,b);", "f64[2] 3 4; f64[1] -1",
                      "f64[2] -3 -4; f64[2] .33333333 .25");
    assert_nodes_give("y = Add(a,b);", "f32[0,1]; f32[2] 1 2", "f32[0,2]");
}

TEST(minimum_and_maximum_keep_nan)
{
    assert_nodes_give("y = Min(a,b); z = Max(a,b);", "f32[3] nan 1 2; f32[3] 0 nan 3",
                      "f32[3] nan nan 2; f32[3] nan nan 3");
    assert_nodes_give("y = Min(a,b); z = Max(a,b);", "f64[3] nan 1 2; f64[3] 0 nan 3",
                      "f64[3] nan nan 2; f64[3] nan nan 3");
    assert_nodes_give("y = Min(a,b); z = Max(a,b);", "i64[2] -1 5; i64[] 2",
                      "i64[2] -1 2; i64[2] 2 5");
}

TEST(integers_wrap_and_their_division_never_traps)
{
    assert_nodes_give("y = Add(a,b); z = Sub(b,a); w = Mul(a,b);",
                      "i64[1] 0x7fffffffffffffff; i64[1] 2",
                      "i64[1] 0x8000000000000001; i64[1] 0x8000000000000003; i64[1] -2");
    assert_nodes_give("y = Div(a,b);", "i64[3] -7 7 0x8000000000000000; i64[3] 2 0 -1",
                      "i64[3] -3 0 0x8000000000000000");
    assert_nodes_give("y = Pow(a,b);", "i64[4] 3 2 -1 0; i64[4] 39 -1 -3 0",
                      "i64[4] 4052555153018976267 0 -1 1");
}

TEST(operands_that_do_not_suit_each_other_are_named)
{
    assert_nodes_fail("y = Add(a,b);", "f32[2] 1 2; f32[3] 1 2 3", INGOT_BAD_MODEL,
                      "cannot broadcast f32[2] with f32[3]");
    assert_nodes_fail("y = Add(a,b);", "f32[1] 1; i64[1] 1", INGOT_UNSUPPORTED,
                      "expected f32, got i64");
}

TEST(a_modulo_has_the_sign_of_the_divisor_and_a_remainder_that_of_the_dividend)
{
    const char *nodes = "y = Mod(a,b); z = Mod(a,b) fmod=1;";

    assert_nodes_give(nodes, "i64[5] -7 7 6 5 0x8000000000000000; i64[5] 3 -3 -3 0 -1",
                      "i64[5] 2 -2 0 0 0; i64[5] -1 1 0 0 0");
    assert_nodes_give(nodes, "f32[2] -7.5 1; f32[2] 2 0", "f32[2] .5 nan; f32[2] -1.5 nan");
}

TEST(unsigned_64_bit_integers_are_never_negative)
{
    assert_nodes_give("y = Div(a,b); z = Mod(a,b); w = Abs(a);",
                      "u64[2] 0xffffffffffffffff 5; u64[2] 16 0",
                      "u64[2] 0x0fffffffffffffff 0; u64[2] 15 0; u64[2] 0xffffffffffffffff 5");
    assert_nodes_give("y = Sign(a); z = ReduceL1(a);", "u64[2] 0xffffffffffffffff 0",
                      "u64[2] 1 0; u64[1] 0xffffffffffffffff");
}
