#include "tests/unit/runtime/ops/nodes.h"

static const struct {
    const char *cast;
    const char *from;
    const char *to;
} casts[] = {
    {"to=6", "i4[3] -8 7 -1", "i32[3] -8 7 -1"},
    {"to=1", "u4[3] 15 0 9", "f32[3] 15 0 9"},
    {"to=3", "i2[5] -2 -1 0 1 -2", "i8[5] -2 -1 0 1 -2"},
    {"to=21", "u2[5] 3 2 1 0 3", "u4[5] 3 2 1 0 3"},
    {"to=22", "i32[3] 8 -9 3", "i4[3] -8 7 3"},
    {"to=25", "u8[5] 1 2 3 4 7", "u2[5] 1 2 3 0 3"},
    {"to=1", "f4e2m1[3] 1 7 10", "f32[3] .5 6 -1"},
    {"to=1", "f8e8m0[2] 126 130", "f32[2] .5 8"},
    {"to=17", "f32[3] 1 1e6 -1e6", "f8e4m3fn[3] 0x38 0x7e 0xfe"},
    {"to=17 saturate=0", "f32[2] 1 1e6", "f8e4m3fn[2] 0x38 0x7f"},
    {"to=19 saturate=0", "f32[2] 1 1e6", "f8e5m2[2] 0x3c 0x7c"},
    {"to=20", "f8e4m3fnuz[2] 0x40 0xc8", "f8e5m2fnuz[2] 0x40 0xc4"},
};

LOOP_TEST(narrow_types_are_cast_as_inputs_and_as_weights, COUNT_OF(casts))
{
    const char *end = test_format("y = Cast(x) %s; output y;", casts[_i].cast);
    const char *type = ingot_type_name(tensor_from_text(casts[_i].from).type);

    assert_model_gives(test_format("opset 25; input x %s[N]; %s", type, end), casts[_i].from,
                       casts[_i].to);
    assert_model_gives(test_format("opset 25; weight x %s; %s", casts[_i].from, end), "",
                       casts[_i].to);
    assert_model_gives(test_format("opset 25; listed x %s; %s", casts[_i].from, end), "",
                       casts[_i].to);
}

TEST(packed_integers_keep_their_places_in_a_long_array)
{
    const char *elements = "";

    for (int i = 0; i < 71; i++)
        elements = test_format("%s %d", elements, i * 7 % 15 - 7);
    assert_model_gives("opset 25; input x i8[N]; p = Cast(x) to=22; y = Cast(p) to=6;"
                       "output p; output y;",
                       test_format("i8[71] %s", elements),
                       test_format("i4[71] %s; i32[71] %s", elements, elements));
}

/* The halves are 2048 and 1, whose sum rounds to 2048; and 1024 and 0.75, whose sum to 1025. */
TEST(a_result_that_jumps_is_that_of_the_rounded_half)
{
    assert_nodes_give("t = Add(a,b); y = Equal(t,a); z = Greater(t,a); w = Mod(t,a) fmod=1;",
                      "f16[] 26624; f16[] 15360", "bool[] 1; bool[] 0; f16[] 0");
    assert_nodes_give("t = Add(a,b); y = Floor(t);", "f16[] 25600; f16[] 14848", "f16[] 25601");
    assert_nodes_give("t = Add(a,b); y = ArgMax(t) axis=2; u,z = MaxPool(t) kernel_shape=[2];",
                      "f16[1,1,2] 26624 26624; f16[2] 0 15360", "i64[1,1,1] 0; i64[1,1,1] 0");
}
