#include <stdatomic.h>
#include <string.h>

#include "tests/unit/support/counting_allocator.h"
#include "tests/unit/support/models.h"
#include "tests/unit/support/process.h"

/* A loop of `n` turns, up to the declarations of what it carries. */
#define BODY "body=(input i; input go; output go;"
#define TURNS "input n i64[]; input x f32[N];"

#define SWAP                                                                                     \
    TURNS "z = Neg(x); a,b,s = Loop(n,,x,z) " BODY "input p; input q; d = Sub(p,q);"             \
          "e = Concat(d,d) axis=0; t = ReduceSum(e) keepdims=0; output q; output p; output t;);" \
          "output a; output b; output s;"
#define NESTED                                                                           \
    TURNS "k = Neg(x); y = Loop(n,,x) " BODY "input p; r = Loop(i,,p) " BODY "input q;"  \
          "weight one i64[] 1; late = Less(i,one);"                                      \
          "v = If(late) then_branch=(t = Add(q,k); output t;)"                           \
          "else_branch=(t = Add(q,q); output t;); output v;); u = Add(r,x); output u;);" \
          "w = Add(y,k); output w;"
#define GROWING                                                                             \
    TURNS "k = Neg(x); y = Loop(n,,x) " BODY "input p; g = Concat(p,k) axis=0; output g;);" \
          "z = Add(k,k); output y; output z;"

static const struct {
    const char *model;
    const char *inputs;
    const char *outputs;
} loops[] = {
    {SWAP, "i64[] 0; f32[2] 1 2", "f32[2] 1 2; f32[2] -1 -2; f32[0]"},
    {SWAP, "i64[] -4; f32[2] 1 2", "f32[2] 1 2; f32[2] -1 -2; f32[0]"},
    {SWAP, "i64[] 3; f32[2] 1 2", "f32[2] -1 -2; f32[2] 1 2; f32[3] 12 -12 12"},
    {SWAP, "i64[] 2; f32[0]", "f32[0]; f32[0]; f32[2] 0 0"},
    {NESTED, "i64[] 0; f32[1] 1", "f32[1] 0"},
    {NESTED, "i64[] 4; f32[1] 1", "f32[1] 8"}, /* the turns leave 2, 2, 3 and 9 */
    {GROWING, "i64[] 2; f32[2] 1 2", "f32[6] 1 2 -1 -2 -1 -2; f32[2] -2 -4"},
    /* Fibonacci's numbers */
    {TURNS "a,b = Loop(n,,x,x) " BODY "input p; input q; s = Add(p,q); output q; output s;);"
           "output a; output b;",
     "i64[] 6; f32[1] 1", "f32[1] 13; f32[1] 21"},
    /* one value in two places */
    {TURNS "z = Neg(x); a,b = Loop(n,,z,z) " BODY "input p; input q; m = Neg(p); s = Sub(m,q);"
           "output s; output s;); c = Neg(a); output c; output b;",
     "i64[] 3; f32[1] 1", "f32[1] -8; f32[1] 8"},
    /* one that is passed on untouched, one that is never read, and one from outside */
    {TURNS "z = Neg(x); a,b,s = Loop(n,,x,x) " BODY "input p; input q; t = Add(x,x); u = Mul(t,p);"
           "output p; output z; output u;); output a; output b; output s; output z;",
     "i64[] 3; f32[1] 3", "f32[1] 3; f32[1] -3; f32[3,1] 18 18 18; f32[1] -3"},
    /* while */
    {"input c bool[]; input x f32[]; weight top f32[] 20; y = Loop(,c,x) body=(input i; input go;"
     "input p; d = Add(p,p); on = Less(d,top); output on; output d;); output y;",
     "bool[] 1; f32[] 3", "f32[] 24"},
    /* a layer outside, and what might be fused with it inside */
    {"input n i64[]; input x f32[1,2]; weight w f32[2,2] 1 2 3 -4; m = MatMul(x,w);"
     "y = Loop(n,,x) " BODY "input p; a = Add(m,p); r = Relu(a); output r;); output y;",
     "i64[] 2; f32[1,2] 1 1", "f32[1,2] 9 0"},
    {"input n i64[]; input x f32[1,2]; weight w f32[2,2] 1 2 3 -4; t = Transpose(x);"
     "y = Loop(n,,t) " BODY "input p; a = Transpose(p); m = MatMul(a,w); b = Transpose(m);"
     "output b;); u = Transpose(y); r = Relu(u); output r;",
     "i64[] 2; f32[1,2] 1 1", "f32[1,2] 0 16"},
    /* shape arithmetic that differs from turn to turn */
    {"input n i64[]; input x f32[1]; y,s = Loop(n,,x) " BODY "input p; g = Concat(p,p) axis=0;"
     "h = Shape(p); output g; output h;); z = Shape(y); output z; output s;",
     "i64[] 3; f32[1] 1", "i64[1] 8; i64[3,1] 1 2 4"},
};

LOOP_TEST(loops_give_what_their_turns_compute, COUNT_OF(loops))
{
    assert_model_gives(loops[_i].model, loops[_i].inputs, loops[_i].outputs);
}

LOOP_TEST(a_dirty_arena_changes_nothing, COUNT_OF(loops))
{
    enum { BYTES = 1 << 17 };
    byte_string file = converted_from_text(loops[_i].model, NULL);
    tensor_list inputs = tensors_from_text(loops[_i].inputs);
    tensor_list expected = tensors_from_text(loops[_i].outputs);
    ingot_arena *arena =
        ingot_arena_from_buffer(memset(test_allocate(BYTES), 0xff, BYTES), BYTES, NULL);
    ingot_tensor outputs[MOST_TENSORS] = {0};
    ingot_model model;
    ingot_session session;
    ingot_error error;

    ASSERT_OK(ingot_model_from_memory(arena, file.data, file.size, NULL, &model, &error), error);
    ASSERT_OK(ingot_session_create(arena, model, NULL, &session, &error), error);
    ASSERT_OK(ingot_run(session, inputs.items, inputs.count, outputs, expected.count, NULL, &error),
              error);
    for (size_t i = 0; i < expected.count; i++)
        assert_tensors_match(&outputs[i], &expected.items[i], 0);
    ingot_arena_destroy(arena);
}

/* Returns the first outputs, which last until the next run. */
static tensor_list run_turns(ingot_session session, int turns, size_t output_count)
{
    tensor_list inputs = tensors_from_text(test_format("i64[] %d; f32[2] 1 2", turns));
    tensor_list outputs = {.count = output_count};
    ingot_error error;

    ASSERT_OK(ingot_run(session, inputs.items, 2, outputs.items, output_count, NULL, &error),
              error);
    return outputs;
}

TEST(ten_thousand_turns_are_stacked_and_a_warm_run_allocates_nothing)
{
    allocation_counts counts = {0};
    ingot_arena *arena = counted_arena(&counts);
    byte_string file = converted_from_text(SWAP, NULL);
    ingot_model model;
    ingot_session session;
    ingot_error error;

    ASSERT_OK(ingot_model_from_memory(arena, file.data, file.size, NULL, &model, &error), error);
    ASSERT_OK(ingot_session_create(arena, model, NULL, &session, &error), error);

    ingot_tensor stack = run_turns(session, 10000, 3).items[2];
    ck_assert_int_eq(stack.shape[0], 10000);
    for (int i = 0; i < 10000; i++)
        REQUIRE(((const float *)stack.data)[i] == (i % 2 ? -12.0f : 12.0f));
    ck_assert_uint_lt(ingot_arena_used(arena), 8 * stack.bytes);

    size_t allocations = counts.allocations;
    run_turns(session, 10000, 3);
    ck_assert_uint_eq(counts.allocations, allocations);
    ingot_arena_destroy(arena);
}

TEST(more_turns_take_no_more_memory)
{
    test_model opened = open_test_model(converted_from_text(NESTED, NULL), NULL);

    run_turns(opened.session, 8, 1);

    size_t used = ingot_arena_used(opened.arena);
    run_turns(opened.session, 60, 1);
    ck_assert_uint_eq(ingot_arena_used(opened.arena), used);
    ingot_arena_destroy(opened.arena);
}

TEST(many_growing_values_take_memory_in_proportion)
{
    const char *names = "y";
    const char *starts = ",x";
    const char *body = "input p; output p;";

    for (int i = 0; i < 100; i++) {
        names = test_format("%s,y%d", names, i);
        starts = test_format("%s,x", starts);
        body =
            test_format("%s input p%d; g%d = Concat(p%d,x) axis=0; output g%d;", body, i, i, i, i);
    }

    const char *model =
        test_format("input n i64[]; input x f32[N]; %s = Loop(n,%s) " BODY "%s); output y;", names,
                    starts, body);
    test_model opened = open_test_model(converted_from_text(model, NULL), NULL);
    size_t used = ingot_arena_used(opened.arena);
    size_t live = sizeof(float) * 2 * 400 * 100;

    run_turns(opened.session, 400, 1);
    ck_assert_uint_lt(ingot_arena_used(opened.arena) - used, 5 * live);
    ingot_arena_destroy(opened.arena);
}

/* Every other value ends first, which leaves more gaps than the planner keeps track of. */
TEST(many_values_that_end_in_turn_lose_no_memory)
{
    const char *made = "";
    const char *sums[2] = {"", ""};

    for (int i = 0; i < 100; i++) {
        made = test_format("%s v%d = Add(%s,x);", made, i, i ? test_format("v%d", i - 1) : "p");
        sums[i % 2] = test_format("%s,v%d", sums[i % 2], i);
    }

    const char *model = test_format(
        TURNS
        "k = Neg(x); r = Loop(n,,x) " BODY
        "input p; %s a = Max(p%s); b = Min(a%s); m = Add(b,k); output m;); y = Sub(r,k); output y;",
        made, sums[0], sums[1]);
    test_model opened = open_test_model(converted_from_text(model, NULL), NULL);

    run_turns(opened.session, 20, 1);

    size_t used = ingot_arena_used(opened.arena);
    ingot_tensor y = run_turns(opened.session, 400, 1).items[0];
    ingot_tensor expected = tensor_from_text("f32[2] 402 804"); /* each turn adds x */
    assert_tensors_match(&y, &expected, 0);
    ck_assert_uint_eq(ingot_arena_used(opened.arena), used);
    ingot_arena_destroy(opened.arena);
}

TEST(values_survive_a_workspace_that_grows_inside_a_loop)
{
    test_model opened = open_test_model(converted_from_text(GROWING, NULL), NULL);
    tensor_list outputs = run_turns(opened.session, 2000, 2);
    ingot_tensor doubled = tensor_from_text("f32[2] -2 -4");

    ck_assert_int_eq(outputs.items[0].shape[0], 4002);
    for (int i = 0; i < 4002; i++)
        REQUIRE(((const float *)outputs.items[0].data)[i] ==
                (float)((i < 2 ? 1 : -1) * (1 + i % 2)));
    assert_tensors_match(&outputs.items[1], &doubled, 0);
    ingot_arena_destroy(opened.arena);
}

typedef struct {
    test_model opened;
    atomic_int questions;
    int patience; /* 0: endless */
} endless_run;

static int32_t count_question(void *context)
{
    endless_run *run = context;

    return atomic_fetch_add(&run->questions, 1) + 1 == run->patience;
}

static void *reset_once_running(void *context)
{
    endless_run *run = context;

    while (atomic_load(&run->questions) < 100)
        sleep_microseconds(100);
    ingot_arena_reset(run->opened.arena);
    return NULL;
}

LOOP_TEST(an_endless_loop_ends_by_a_reset_or_by_the_hook, 2)
{
    const char *model = "input x f32[]; y = Loop(,,x) " BODY "input p; output p;); output y;";
    endless_run run = {open_test_model(converted_from_text(model, NULL), NULL), 0, _i * 100};
    ingot_run_options options = {.cancel = count_question, .context = &run};
    ingot_tensor x = tensor_from_text("f32[] 1");
    pthread_t thread = _i ? pthread_self() : start_thread(reset_once_running, &run);
    ingot_error error;

    ASSERT_FAILS(ingot_run(run.opened.session, &x, 1, NULL, 0, &options, &error), error,
                 INGOT_CANCELLED, _i ? "hook" : "reset");
    if (!_i)
        pthread_join(thread, NULL);
    ingot_arena_destroy(run.opened.arena);
}

TEST(a_condition_is_one_bool)
{
    ingot_error error;

    ASSERT_FAILS(try_model("input c bool[N]; y = If(c) then_branch=(output c;)"
                           "else_branch=(output c;); output y;",
                           "bool[2] 1 1", &error),
                 error, INGOT_BAD_INPUT, "expected one bool as the condition, got bool[2]");
}
