#include "tests/unit/support/models.h"
#include "tests/unit/support/process.h"

#define SCOPES                                                                                   \
    "input a bool[]; input b bool[]; input x f32[2]; n = Neg(x); y = If(a) then_branch=("        \
    "r = If(b) then_branch=(c = Add(n,n); output c;) else_branch=(c = Mul(n,x); output c;);"     \
    "output r;) else_branch=(r = If(b) then_branch=(output n;)"                                  \
    "else_branch=(c = ReduceSum(x) keepdims=0; output c;); output r;); z = Sub(y,n); output y; " \
    "output z;"
#define SUMS "body=(input s; input e; t = Add(s,e); output t; output t;)"

static const struct {
    const char *model;
    const char *inputs;
    const char *outputs;
} cases[] = {
    {SCOPES, "bool[] 1; bool[] 1; f32[2] 1 3", "f32[2] -2 -6; f32[2] -1 -3"},
    {SCOPES, "bool[] 1; bool[] 0; f32[2] 1 3", "f32[2] -1 -9; f32[2] 0 -6"},
    {SCOPES, "bool[] 0; bool[] 1; f32[2] 1 3", "f32[2] -1 -3; f32[2] 0 0"},
    {SCOPES, "bool[] 0; bool[] 0; f32[2] 1 3", "f32[] 4; f32[2] 5 7"},
    /* a branch that does not suit these shapes, and that they rule out */
    {"input x f32[2]; weight axes i64[1] 0; weight one i64[1] 1; s = Shape(x); c = Equal(s,one);"
     "y = If(c) then_branch=("
     "t = Squeeze(x,axes); output t;) else_branch=(output x;); output y;",
     "f32[2] 1 3", "f32[2] 1 3"},
    /* a weight that is first read in a branch */
    {"input c bool[]; input x f16[1]; weight w f16[1] 0x4000; y = If(c) then_branch=("
     "t = Add(x,w); output t;) else_branch=(t = Mul(x,w); output t;); z = Add(y,w); output z;",
     "bool[] 0; f16[1] 0x3c00", "f16[1] 0x4400"},
    {"input z f32[2]; input x f32[2,N]; a,b = Scan(z,x) num_scan_inputs=1 scan_input_axes=[-1]"
     "scan_input_directions=[1] scan_output_axes=[1] scan_output_directions=[1] " SUMS
     "; output a; output b;",
     "f32[2] 0 0; f32[2,3] 1 2 3 4 5 6", "f32[2] 6 15; f32[2,3] 6 5 3 15 11 6"},
    {"input z f32[2]; input x f32[N,2]; a,b = Scan(z,x) num_scan_inputs=1 " SUMS
     "; output a; output b;",
     "f32[2] 1 2; f32[0,2]", "f32[2] 1 2; f32[0,2]"},
};

LOOP_TEST(branches_and_scans_give_their_own_results, COUNT_OF(cases))
{
    assert_model_gives(cases[_i].model, cases[_i].inputs, cases[_i].outputs);
}

static const struct {
    const char *model;
    ingot_status status;
    const char *words;
} refusals[] = {
    {"y = If(c) then_branch=(output x;);", INGOT_BAD_MODEL, "\"else_branch\" is missing"},
    {"y = If(c) then_branch=(output x;) else_branch=(output c;);", INGOT_UNSUPPORTED, "two types"},
    {"y = If(c) then_branch=(output x;) else_branch=();", INGOT_BAD_MODEL, "0 outputs, not 1"},
    {"y = If(c) then_branch=(t = Neg(x); output t;) else_branch=(output t;);", INGOT_BAD_MODEL,
     "\"t\""},
    {"y = Loop(,c,x) body=(input i; input go; input p; output go;);", INGOT_BAD_MODEL, "too few"},
    {"y = Loop(,c,x) body=(input i; input go; input p; f = Flatten(p); output go; output f;);",
     INGOT_UNSUPPORTED, "changes its rank"},
    {"y = Scan(x) num_scan_inputs=2 " SUMS ";", INGOT_BAD_MODEL, "num_scan_inputs"},
};

LOOP_TEST(a_malformed_construct_is_refused_by_name, COUNT_OF(refusals))
{
    const char *model =
        test_format("input c bool[]; input x f32[2]; %s output y;", refusals[_i].model);
    ingot_error error;

    ASSERT_FAILS(try_convert(model, NULL, &(byte_string){0}, &error), error, refusals[_i].status,
                 refusals[_i].words);
}

static const char *nested_branches(int depth)
{
    const char *text = "y = Neg(x); output y;";

    while (depth--)
        text = test_format("y = If(c) then_branch=(%s) else_branch=(output x;); output y;", text);
    return test_format("input c bool[]; input x f32[1]; %s", text);
}

TEST(branches_nest_32_deep_and_no_deeper)
{
    ingot_error error;

    assert_model_gives(nested_branches(32), "bool[] 1; f32[1] 2", "f32[1] -2");
    ASSERT_FAILS(try_convert(nested_branches(33), NULL, &(byte_string){0}, &error), error,
                 INGOT_UNSUPPORTED, "limit of 32");
}

static void *convert_source(void *context)
{
    const byte_string *source = context;
    ingot_arena *arena = ingot_arena_create(NULL);
    ingot_status status = ingot_convert_from_memory(arena, source->data, source->size, NULL,
                                                    &(ingot_converted){0}, NULL);

    ingot_arena_destroy(arena);
    return status == INGOT_OK ? context : NULL;
}

TEST(the_deepest_nesting_converts_on_a_stack_of_128_kilobytes)
{
    byte_string source = onnx_from_text(nested_branches(32));
    pthread_attr_t attributes;
    pthread_t thread;
    void *result = NULL;

    pthread_attr_init(&attributes);
    ck_assert_int_eq(pthread_attr_setstacksize(&attributes, 128 << 10), 0);
    ck_assert_int_eq(pthread_create(&thread, &attributes, convert_source, &source), 0);
    pthread_join(thread, &result);
    pthread_attr_destroy(&attributes);
    ck_assert_ptr_nonnull(result);
}

#define STACKING(step)                                                                        \
    "input n i64[]; input x f32[?]; input m f32[?,?]; l,y = Loop(n,,x) body=(input i i64[]; " \
    "input c bool[]; input v f32[?]; u = Neg(v); " step "); output y;"
#define NO_TURNS "i64[] 0; f32[2] 1 2; f32[3,1] 1 2 3"

TEST(a_loop_of_no_turns_stacks_nothing_in_the_shape_that_a_turn_would_give)
{
    assert_model_gives(STACKING("output c; output u; output v;") "z = ReduceSum(y,k) keepdims=0;"
                                                                 "weight k i64[1] 0; output z;",
                       NO_TURNS, "f32[0,2]; f32[2] 0 0");
    assert_model_gives(STACKING("s = Exp(m); output c; output u; output s;"), NO_TURNS,
                       "f32[0,3,1]");
    assert_model_gives(STACKING("s = Concat(v,v) axis=0; output c; output u; output s f32[4];"),
                       NO_TURNS, "f32[0,4]");
}

TEST(a_scan_of_nothing_keeps_the_free_sizes_of_its_input)
{
    assert_model_gives("input x f32[?,?]; y = Scan(x) num_scan_inputs=1 "
                       "body=(input r f32[?]; s = Neg(r); output s;); output y;",
                       "f32[0,3]", "f32[0,3]");
}
