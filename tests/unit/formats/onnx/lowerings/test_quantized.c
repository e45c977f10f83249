#include "tests/unit/runtime/ops/nodes.h"

TEST(the_last_block_may_be_short)
{
    assert_nodes_give("y = DequantizeLinear(a,b,c) axis=-1 block_size=2;",
                      "i8[1,3] 1 2 3; f32[1,2] 2 10; i8[1,2] 0 -1", "f32[1,3] 2 4 40");
}

TEST(a_range_of_nothing_has_a_scale_of_one)
{
    assert_nodes_give("y,z,w = DynamicQuantizeLinear(a);", "f32[2] 0 0",
                      "u8[2] 0 0; f32[] 1; u8[] 0");
    assert_nodes_give("y,z,w = DynamicQuantizeLinear(a);", "f32[0]", "u8[0]; f32[] 1; u8[] 0");
}

TEST(an_integer_product_takes_an_input_of_unknown_rank)
{
    assert_model_gives("input x u8[...]; weight w i8[2,1] 3 4; y = MatMulInteger(x,w); output y;",
                       "u8[1,2] 1 2", "i32[1,1] 11");
}

TEST(a_vector_of_scales_is_for_the_columns_in_either_place)
{
    for (int i = 0; i < 2; i++)
        assert_model_gives(
            test_format(
                "input x u8[2,1]; weight w i8[1,2] 1 1; weight s f32[] 2;"
                "weight v f32[2] 1 10; y = com.microsoft.MatMulIntegerToFloat(x,w,%s); output y;",
                i ? "s,v" : "v,s"),
            "u8[2,1] 1 2", "f32[2,2] 2 20 4 40");
}
