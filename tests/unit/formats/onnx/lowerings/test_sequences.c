#include <string.h>

#include "tests/unit/support/models.h"

#define JOINED " y = ConcatFromSequence(t) axis=0; output y;"

/* Each makes `t` of the sequence `s`, which is [1], [2], [3], and a position `p`. */
static const struct {
    const char *edit;
    int position;
    const char *joined; /* NULL if the position is out of range */
} edits[] = {
    {"t = SequenceInsert(s,w,p);", 0, "f32[4] 9 1 2 3"},
    {"t = SequenceInsert(s,w,p);", 3, "f32[4] 1 2 3 9"},
    {"t = SequenceInsert(s,w,p);", -1, "f32[4] 1 2 9 3"},
    {"t = SequenceInsert(s,w,p);", -3, "f32[4] 9 1 2 3"},
    {"t = SequenceInsert(s,w,p);", 4, NULL},
    {"t = SequenceInsert(s,w,p);", -4, NULL},
    {"t = SequenceErase(s,p);", 1, "f32[2] 1 3"},
    {"t = SequenceErase(s,p);", -3, "f32[2] 2 3"},
    {"t = SequenceErase(s,p);", 3, NULL},
    {"t = SequenceErase(s);", 0, "f32[2] 1 2"},
    {"e = SequenceAt(s,p); t = SequenceConstruct(e,w);", -1, "f32[2] 3 9"},
    {"e = SequenceAt(s,p); t = SequenceConstruct(e,w);", -4, NULL},
    {"t = Loop(p,,s) body=(input i; input go; input q; e = SequenceAt(q,i);"
     "r = SequenceInsert(q,e); output go; output r;);",
     4, "f32[7] 1 2 3 1 2 3 1"},
};

LOOP_TEST(edits_agree_whether_or_not_the_converter_knows_the_elements, 2 * COUNT_OF(edits))
{
    const char *model = test_format(
        "input x f32[%s]; weight w f32[1] 9; weight p i64[] %d; s = SplitToSequence(x); %s" JOINED,
        _i % 2 ? "N" : "3", edits[_i / 2].position, edits[_i / 2].edit);
    ingot_error error;

    if (edits[_i / 2].joined)
        assert_model_gives(model, "f32[3] 1 2 3", edits[_i / 2].joined);
    else
        ASSERT_FAILS(try_model(model, "f32[3] 1 2 3", &error), error, INGOT_BAD_INPUT, "index");
}

#define SPLIT "s = SplitToSequence(x,sizes) axis=1; n = SequenceLength(s);"
#define OR_ELSE                                                                     \
    "input x f32[1]; input o optional f32[1]; c = OptionalHasElement(o); y = If(c)" \
    "then_branch=(e = OptionalGetElement(o); output e;) else_branch=(output x;); output y;"

static const struct {
    const char *model;
    const char *inputs;
    const char *outputs;
} cases[] = {
    {"input x f32[2,N]; input sizes i32[];" SPLIT
     "y = ConcatFromSequence(s) axis=-1; output n; output y;",
     "f32[2,3] 1 2 3 4 5 6; i32[] 2", "i64[] 2; f32[2,3] 1 2 3 4 5 6"},
    {"input x f32[1,N]; input sizes i64[M];" SPLIT
     "y = ConcatFromSequence(s) axis=1; output n; output y;",
     "f32[1,3] 1 2 3; i64[3] 2 0 1", "i64[] 3; f32[1,3] 1 2 3"},
    {"input x f32[N,2]; s = SplitToSequence(x) keepdims=0;"
     "y = ConcatFromSequence(s) axis=1 new_axis=1; output y;",
     "f32[3,2] 1 2 3 4 5 6", "f32[2,3] 1 3 5 2 4 6"},
    {"input x u8[2,N,2]; input sizes i64[];" SPLIT "weight p i64[] -1; e = SequenceAt(s,p);"
     "y = ConcatFromSequence(s) axis=1; output e; output y;",
     "u8[2,3,2] 1 2 3 4 5 6 7 8 9 10 11 12; i64[] 2",
     "u8[2,1,2] 5 6 11 12; u8[2,3,2] 1 2 3 4 5 6 7 8 9 10 11 12"},
    {"input x f32[M,N]; input sizes i64[];" SPLIT
     "y = ConcatFromSequence(s) axis=1; output n; output y;",
     "f32[0,5]; i64[] 2", "i64[] 3; f32[0,5]"},
    {"input x f32[M,N]; input sizes i64[];" SPLIT "output n;", "f32[2,0]; i64[] 2", "i64[] 0"},
    {OR_ELSE, "f32[1] 1", "f32[1] 1"},
    {OR_ELSE, "f32[1] 1; f32[1] 2", "f32[1] 2"},
};

LOOP_TEST(containers_follow_the_data, COUNT_OF(cases))
{
    assert_model_gives(cases[_i].model, cases[_i].inputs, cases[_i].outputs);
}

static const struct {
    const char *nodes;
    ingot_status status;
    const char *words;
} refusals[] = {
    {"y = OptionalGetElement(o);", INGOT_BAD_INPUT, "there is no element"},
    {"y = SequenceLength(x);", INGOT_BAD_MODEL, "expected a sequence"},
    {"s = SequenceEmpty() dtype=7; y = SequenceInsert(s,x);", INGOT_UNSUPPORTED, "cannot hold f32"},
};

LOOP_TEST(a_misused_container_is_an_error, COUNT_OF(refusals))
{
    const char *model =
        test_format("input x f32[1]; input o optional f32[1]; %s output y;", refusals[_i].nodes);
    ingot_error error;

    ASSERT_FAILS(try_model(model, "f32[1] 1", &error), error, refusals[_i].status,
                 refusals[_i].words);
}

static const struct {
    const char *sizes;
    const char *words;
} misfits[] = {{"i64[] 0", "the parts cannot have size 0"},
               {"i64[2] 1 1", "do not add up to axis 1 of f32[1,3]"},
               {"i64[2] 4 -1", "do not add up"},
               {"i64[1,1] 3", "expected one size or a vector"},
               {"i64[2] 1 2", "cannot join f32[1,1] and f32[1,2] along axis 0"}};

LOOP_TEST(parts_that_do_not_fit_are_an_error, COUNT_OF(misfits))
{
    const char *model = test_format("input x f32[1,N]; input sizes i64[%s];" SPLIT
                                    "y = ConcatFromSequence(s) axis=0; output y;",
                                    _i == 0   ? ""
                                    : _i == 3 ? "M,K"
                                              : "M");
    ingot_error error;

    ck_assert_int_ne(try_model(model, test_format("f32[1,3] 1 2 3; %s", misfits[_i].sizes), &error),
                     INGOT_OK);
    ck_assert_ptr_nonnull(strstr(error.message, misfits[_i].words));
}

TEST(splitting_and_joining_take_no_loop)
{
    const char *operators = operators_of("input x f32[4,3000,2]; s = SplitToSequence(x) axis=1;"
                                         "y = ConcatFromSequence(s) axis=1; output y;",
                                         NULL);

    ck_assert_ptr_nonnull(strstr(operators, "join_entries"));
    ck_assert_ptr_null(strstr(operators, "loop"));
}

TEST(a_sequence_that_a_loop_only_reads_is_walked_once_before_it)
{
    const char *model =
        "input x f32[N]; input z f32[1]; input n i64[]; s = SplitToSequence(x);"
        "y = Loop(n,,z) body=(input i; input go; input t; weight p i64[] -1;"
        "e = SequenceAt(s,i); f = SequenceAt(s,p); u = Sum(t,e,f); output go; output u;);"
        "output y;";
    const char *operators = operators_of(model, NULL);

    ck_assert_ptr_nonnull(strstr(operators, "entry_offsets"));
    ck_assert_ptr_null(strstr(strstr(operators, "loop"), "entry_offsets"));
    assert_model_gives(model, "f32[3] 1 2 30; f32[1] 0; i64[] 3", "f32[1] 123");
}

#define FIBONACCI                                                                                  \
    "input x f32[N]; input n i64[]; weight p i64[] -1; weight q i64[] -2; s = SplitToSequence(x);" \
    "t = Loop(n,,s) body=(input i; input go; input old; a = SequenceAt(old,p);"                    \
    "b = SequenceAt(old,q); c = Add(a,b); new = SequenceInsert(old,c); output go; output new;);"

TEST(a_loop_that_reads_what_it_appends_does_not_walk_the_sequence)
{
    const char *operators = operators_of(FIBONACCI JOINED, NULL);

    ck_assert_ptr_null(strstr(strstr(operators, "loop"), "entry_offsets"));
    assert_model_gives(FIBONACCI JOINED, "f32[2] 1 1; i64[] 5", "f32[7] 1 1 2 3 5 8 13");
    assert_model_gives(FIBONACCI JOINED, "f32[2] 1 1; i64[] 0", "f32[2] 1 1");
}

TEST(a_loop_that_only_appends_needs_no_bounds)
{
    const char *model =
        "input x f32[1]; input n i64[]; input c bool[]; s = SequenceEmpty();"
        "t = Loop(n,,s) body=(input i; input go; input old; new = If(c)"
        "then_branch=(r = SequenceInsert(old,x); output r;) else_branch=(output old;);"
        "output go; output new;);" JOINED;

    ck_assert_ptr_null(strstr(operators_of(model, NULL), "entry_offsets"));
    assert_model_gives(model, "f32[1] 4; i64[] 3; bool[] 1", "f32[3] 4 4 4");
}

TEST(bounds_follow_sequences_that_swap_and_that_inner_loops_extend)
{
    assert_model_gives(
        "input x f32[N]; input z f32[M]; input n i64[]; a = SplitToSequence(x);"
        "b = SplitToSequence(z); u,v,y = Loop(n,,a,b) body=(input i; input go; input p;"
        "input q; k = SequenceLength(q); r = SequenceInsert(q,x); output go; output r;"
        "output p; output k;); output y;",
        "f32[1] 1; f32[3] 1 2 3; i64[] 4", "i64[4] 3 1 4 2");
    assert_model_gives(
        "input x f32[N]; input n i64[]; weight p i64[] -1; s = SplitToSequence(x);"
        "t = Loop(n,,s) body=(input i; input go; input outer;"
        "r = Loop(n,,outer) body=(input j; input on; input old; a = SequenceAt(old,p);"
        "b = Add(a,a); new = SequenceInsert(old,b); output on; output new;);"
        "output go; output r;);" JOINED,
        "f32[1] 1; i64[] 2", "f32[5] 1 2 4 8 16");
}
