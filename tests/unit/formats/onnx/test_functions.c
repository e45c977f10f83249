#include "tests/unit/support/models.h"

#define FUNCTIONS                                                                          \
    "function my.Leak gain=0.5 (input a; b = LeakyRelu(a) alpha=@gain; output b;);"        \
    "function my.Bare (input a; b = LeakyRelu(a) alpha=@gain; output b;);"                 \
    "function my.Pass (input a; b = my.Leak(a) gain=@outer; output b;);"                   \
    "function my.Preset outer=0.25 (input a; b = my.Leak(a) gain=@outer; output b;);"      \
    "function my.Limit (input a; input low; input high; b = Clip(a,low,high); output b;);" \
    "function my.Both (input a; b = Neg(a); output b; output a;);"                         \
    "function my.Choose (input a; input c; b = If(c) then_branch=("                        \
    "t = LeakyRelu(a) alpha=@gain; output t;) else_branch=(output a;); output b;);"        \
    "input x f32[2]; input c bool[]; weight one f32[] 1;"

static const struct {
    const char *call;
    const char *result;
} calls[] = {
    {"y = my.Leak(x);", "-4 4"},
    {"y = my.Leak(x) gain=2.0;", "-16 4"},
    {"y = my.Bare(x);", "-.08 4"},
    {"y = my.Pass(x);", "-4 4"},
    {"y = my.Pass(x) outer=3.0;", "-24 4"},
    {"y = my.Preset(x);", "-2 4"},
    {"y = my.Limit(x,,one);", "-8 1"},
    {"y = my.Limit(x,one);", "1 4"},
    {"b,y = my.Both(x);", "-8 4"},
    {"a = my.Both(x); y = my.Leak(a);", "8 -2"},
    {"y = my.Choose(x,c) gain=2.0;", "-16 4"},
};

LOOP_TEST(a_call_binds_inputs_and_attributes, COUNT_OF(calls))
{
    assert_model_gives(test_format(FUNCTIONS "%s output y;", calls[_i].call),
                       "f32[2] -8 4; bool[] 1", test_format("f32[2] %s", calls[_i].result));
}

static const struct {
    const char *functions;
    ingot_status status;
    const char *words;
} refusals[] = {
    {"function my.F (input a; b = my.F(a); output b;);", INGOT_BAD_MODEL, "\"F\" calls itself"},
    {"function my.F (input a; b = my.G(a); output b;);"
     "function my.G (input a; b = my.F(a); output b;);",
     INGOT_BAD_MODEL, "\"F\" calls itself"},
    {"function my.F (input a; b = Neg(x); output b;);", INGOT_BAD_MODEL, "\"x\""},
    {"function my.F (input a; input b; output b;);", INGOT_BAD_MODEL, "\"b\" is not given"},
    {"function my.F (b = Constant() value_float=1.0; output b;);", INGOT_BAD_MODEL,
     "takes 0 inputs"},
    {"function my.F (input a; b = First(a); c = If(b) then_branch=(t = Second(a); output t;)"
     "else_branch=(t = my.G(a); output t;); output c;);"
     "function my.G (input a; b = other.Third(a); output b;);"
     "function my.Unused (input a; b = Fourth(a); output b;);",
     INGOT_UNSUPPORTED, "operators: First, other.Third, Second"},
};

LOOP_TEST(a_faulty_function_is_refused_by_name, COUNT_OF(refusals))
{
    const char *model =
        test_format("%s input x f32[2]; y = my.F(x); output y;", refusals[_i].functions);
    ingot_error error;

    ASSERT_FAILS(try_convert(model, NULL, &(byte_string){0}, &error), error, refusals[_i].status,
                 refusals[_i].words);
}

TEST(calls_that_double_at_each_level_are_refused_before_any_is_lowered)
{
    const char *model = "function my.F0 (input a; b = Neg(a); output b;);";
    ingot_error error;

    for (int level = 1; level <= 30; level++)
        model =
            test_format("%s function my.F%d (input a; b = my.F%d(a); c = my.F%d(b); output c;);",
                        model, level, level - 1, level - 1);
    /* The first node would be refused too, but only as it is lowered. */
    model =
        test_format("%s input x f32[2]; z = Flatten(x) axis=9; y = my.F30(z); output y;", model);
    ASSERT_FAILS(try_convert(model, NULL, &(byte_string){0}, &error), error, INGOT_UNSUPPORTED,
                 "expand to over the limit");
}
