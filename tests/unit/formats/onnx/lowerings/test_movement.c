#include "tests/unit/runtime/ops/nodes.h"

TEST(early_opsets_give_lists_as_attributes)
{
    assert_nodes_give("opset 9; y = Slice(a) starts=[1] ends=[9] axes=[1];"
                      "z = Unsqueeze(a) axes=[0]; w = Pad(a) pads=[0,1,0,0] value=7.0;",
                      "f32[1,2] 1 2", "f32[1,1] 2; f32[1,1,2] 1 2; f32[1,3] 7 1 2");
    assert_nodes_give("opset 11; y,z = Split(a) split=[1,2];", "f32[3] 1 2 3",
                      "f32[1] 1; f32[2] 2 3");
}

TEST(split_makes_given_or_nearly_equal_parts)
{
    assert_nodes_give("y,z,w = Split(a,b) axis=-1;", "f32[1,3] 1 2 3; i64[3] 2 0 1",
                      "f32[1,2] 1 2; f32[1,0]; f32[1,1] 3");
    assert_nodes_give("opset 18; y,z,w = Split(a) num_outputs=3;", "u8[5] 1 2 3 4 5",
                      "u8[2] 1 2; u8[2] 3 4; u8[1] 5");
}

TEST(flatten_takes_every_axis)
{
    assert_nodes_give("y = Flatten(a) axis=0; z = Flatten(a) axis=-1; w = Flatten(a) axis=3;",
                      "f32[2,1,2] 1 2 3 4", "f32[1,4] 1 2 3 4; f32[2,2] 1 2 3 4; f32[4,1] 1 2 3 4");
    assert_nodes_give("y = Flatten(a);", "f32[0,2,3]", "f32[0,6]");
}

TEST(constants_come_in_every_form)
{
    assert_nodes_give("y = ConstantOfShape(a); z = ConstantOfShape(a) value={i32[1] 7};"
                      "w = Constant() value_ints=[1,2];",
                      "i64[2] 1 2", "f32[1,2] 0 0; i32[1,2] 7 7; i64[2] 1 2");
    assert_nodes_give("y = ConstantOfShape(a) value={u8[1] 7}; z = Constant() value_float=1.5;"
                      "w = Constant() value_int=-3;",
                      "i64[0]", "u8[] 7; f32[] 1.5; i64[] -3");
}

TEST(dropout_keeps_everything)
{
    assert_nodes_give("y,z = Dropout(a);", "f32[2] 1 2", "f32[2] 1 2; bool[2] 1 1");
    assert_nodes_fail("y = Dropout(a,,b);", "f32[] 1; bool[] 1", INGOT_UNSUPPORTED,
                      "training mode");
}

TEST(dropout_may_train_with_a_constant_ratio_of_zero)
{
    assert_nodes_give("weight r f32[] 0; y,z = Dropout(a,r,b);", "f32[2] 1 2; bool[] 1",
                      "f32[2] 1 2; bool[2] 1 1");
}

TEST(half_floats_that_are_only_moved_between_operators_are_not_rounded_there)
{
    const char *model = "input x f16[1,2]; weight w f16[1,2] 0x8000 0x0001; weight s i64[1] 4;"
                        "a = Neg(x); b = Concat(a,w) axis=0; c = Transpose(b); d = Reshape(c,s);"
                        "y = Neg(d); output y;";

    ck_assert_str_eq(operators_of(model, NULL), "cast negate concat transpose reshape negate cast");
    assert_model_gives(model, "f16[1,2] 0x3c00 0x8000", "f16[4] 0x3c00 0 0x8000 0x8001");
}
