#include <fenv.h>
#include <float.h>
#include <stdio.h>
#include <string.h>

#include "tests/unit/support/counting_allocator.h"
#include "tests/unit/support/process.h"
#include "tests/unit/support/samples.h"
#include "tests/unit/support/system_calls.h"

TEST(working_in_place_spares_inputs_and_outputs)
{
    const char *model =
        "input x f32[2]; a = Relu(x); n = Neg(a); y = Add(n,x); output a; output y;";
    test_model opened = open_test_model(converted_from_text(model, NULL), NULL);
    tensor_list expected = tensors_from_text("f32[2] 0 2; f32[2] -1 0; f32[2] -1 2");
    ingot_tensor input = tensor_from_text("f32[2] -1 2");
    ingot_error error;

    for (int run = 0; run < 3; run++) {
        ingot_tensor outputs[2] = {0};
        ASSERT_OK(ingot_run(opened.session, &input, 1, outputs, 2, NULL, &error), error);
        assert_tensors_match(&outputs[0], &expected.items[0], 0);
        assert_tensors_match(&outputs[1], &expected.items[1], 0);
        assert_tensors_match(&input, &expected.items[2], 0);
    }
    ingot_arena_destroy(opened.arena);
}

TEST(a_kept_plan_follows_an_input_that_moves_and_a_workspace_that_grows)
{
    static const int lengths[] = {2, 2, 5000, 5000, 2};
    const char *model = "input x f32[N]; weight axes i64[1] 0; v = Unsqueeze(x,axes); y = Neg(v);"
                        "output y;";
    test_model opened = open_test_model(converted_from_text(model, NULL), NULL);
    ingot_error error;

    for (size_t run = 0; run < COUNT_OF(lengths); run++) {
        ingot_tensor input = tensor_from_text(test_format("f32[%d] random", lengths[run]));
        ingot_tensor output = {0};

        ASSERT_OK(ingot_session_plan(opened.session, &input, 1, NULL, 0, NULL, &error), error);
        ASSERT_OK(ingot_run(opened.session, &input, 1, &output, 1, NULL, &error), error);
        for (int i = 0; i < lengths[run]; i++)
            REQUIRE(((const float *)output.data)[i] == -((const float *)input.data)[i]);
    }
    ingot_arena_destroy(opened.arena);
}

/* y[i][j] = j - x[i], for j below -n. The view of -x must outlive the workspace that it began in.
 */
#define STAGED                                                                                 \
    "input x f32[2]; input n f32[]; weight zero f32[] 0; weight one f32[] 1; weight column "   \
    "i64[2] 2 1;"                                                                              \
    "a = Neg(x); v = Reshape(a,column); end = Neg(n); r = Range(zero,end,one); y = Add(v,r); " \
    "output y;"

TEST(a_shape_may_come_from_data_while_the_workspace_grows)
{
    static const int lengths[] = {3, 5000, 0, 7, 20000, 20000};
    allocation_counts counts = {0};
    test_model opened = {.arena = counted_arena(&counts)};
    ingot_error error = {.message = "untouched"};

    ASSERT_OK(start_session(opened.arena, converted_from_text(STAGED, NULL), NULL, &opened.session,
                            &error),
              error);
    for (size_t run = 0; run < COUNT_OF(lengths); run++) {
        int length = lengths[run];
        tensor_list inputs = tensors_from_text(test_format("f32[2] %zu 9; f32[] -%d", run, length));
        const float *x = inputs.items[0].data;
        ingot_tensor output = {0};

        ASSERT_OK(ingot_run(opened.session, inputs.items, 2, &output, 1, NULL, &error), error);
        ck_assert_int_eq(output.shape[1], length);
        for (int i = 0; i < 2 * length; i++)
            REQUIRE(((const float *)output.data)[i] == (float)(i % length) - x[i / length]);
    }
    ck_assert_str_eq(error.message, "untouched");
    ingot_arena_destroy(opened.arena);
}

TEST(a_staged_run_survives_a_failure_at_each_stage_and_then_runs_warm)
{
    byte_string converted = converted_from_text(STAGED, NULL);
    tensor_list inputs = tensors_from_text("f32[2] 1 2; f32[] -2");
    ingot_tensor expected = tensor_from_text("f32[2,2] -1 0 -2 -1");
    ingot_tensor output = {0};
    ingot_error error;

    for (long stage = 0; stage < 2; stage++) {
        test_model opened = open_test_model(converted, NULL);
        fail_system_call_after(stage);
        ingot_status status = ingot_run(opened.session, inputs.items, 2, &output, 1, NULL, &error);
        stop_failing_system_calls();
        ASSERT_FAILS(status, error, INGOT_NO_MEMORY, "cannot allocate");
        ASSERT_OK(ingot_run(opened.session, inputs.items, 2, &output, 1, NULL, &error), error);
        assert_tensors_match(&output, &expected, 0);
        fail_system_call_after(0);
        status = ingot_run(opened.session, inputs.items, 2, &output, 1, NULL, &error);
        stop_failing_system_calls();
        ASSERT_OK(status, error);
        ingot_arena_destroy(opened.arena);
    }
}

TEST(a_plan_names_the_node_whose_shape_depends_on_data)
{
    test_model opened = open_test_model(converted_from_text(STAGED, NULL), NULL);
    tensor_list inputs = tensors_from_text("f32[2] 1 2; f32[] -2");
    ingot_tensor expected = tensor_from_text("f32[2,2] -1 0 -2 -1");
    ingot_tensor output = {0};
    ingot_error error;

    for (int turn = 0; turn < 2; turn++) {
        ASSERT_FAILS(ingot_session_plan(opened.session, inputs.items, 2, NULL, 0, NULL, &error),
                     error, INGOT_DATA_DEPENDENT, "\"r\" (range)");
        ASSERT_OK(ingot_run(opened.session, inputs.items, 2, &output, 1, NULL, &error), error);
        assert_tensors_match(&output, &expected, 0);
    }
    ingot_arena_destroy(opened.arena);
}

/* It adds 1 to x, again and again. */
static const char *chain_text(int length)
{
    char *text = test_allocate(100 + 40 * (size_t)length);
    char *next = stpcpy(text, "input t0 f32[2]; input one f32[2];");

    for (int i = 0; i < length; i++)
        next += sprintf(next, "t%d = Add(t%d,one);", i + 1, i);
    sprintf(next, "output t%d;", length);
    return text;
}

typedef struct {
    uint32_t nodes;
    uint32_t limit;
} progress;

static void count_node(void *context, const ingot_node_cost *cost)
{
    progress *seen = context;

    REQUIRE(cost->node == seen->nodes++ && cost->nanoseconds < UINT64_MAX / 2);
}

static int32_t is_at_limit(void *context)
{
    const progress *seen = context;

    return seen->nodes == seen->limit;
}

TEST(the_cancel_hook_stops_a_run_early_and_the_next_run_is_whole)
{
    test_model opened = open_test_model(converted_from_text(chain_text(100), NULL), NULL);
    tensor_list inputs = tensors_from_text("f32[2] 0 5; f32[2] 1 1");
    ingot_tensor expected = tensor_from_text("f32[2] 100 105");
    ingot_tensor output = {0};
    progress seen = {.limit = 10};
    ingot_run_options options = {.cancel = is_at_limit, .timing = count_node, .context = &seen};
    ingot_error error;

    ASSERT_FAILS(ingot_run(opened.session, inputs.items, 2, &output, 1, &options, &error), error,
                 INGOT_CANCELLED, "hook");
    ck_assert_uint_eq(seen.nodes, 10);
    seen = (progress){.limit = UINT32_MAX};
    ASSERT_OK(ingot_run(opened.session, inputs.items, 2, &output, 1, &options, &error), error);
    ck_assert_uint_eq(seen.nodes, 100);
    assert_tensors_match(&output, &expected, 0);
    ingot_arena_destroy(opened.arena);
}

static void *convert_and_run_chain(void *text)
{
    test_model opened = open_test_model(converted_from_text(text, NULL), NULL);
    tensor_list inputs = tensors_from_text("f32[2] 0 5; f32[2] 1 1");
    ingot_tensor expected = tensor_from_text("f32[2] 100000 100005");
    ingot_tensor output = {0};
    ingot_error error;

    ASSERT_OK(ingot_run(opened.session, inputs.items, 2, &output, 1, NULL, &error), error);
    assert_tensors_match(&output, &expected, 0);
    ingot_arena_destroy(opened.arena);
    return NULL;
}

TEST(a_chain_of_a_hundred_thousand_nodes_converts_and_runs_on_a_small_stack)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    ck_assert_int_eq(pthread_attr_setstacksize(&attributes, 128 << 10), 0);
    ck_assert_int_eq(
        pthread_create(&thread, &attributes, convert_and_run_chain, (void *)chain_text(100000)), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

static void *expect_busy(void *session)
{
    ingot_error error;

    ASSERT_FAILS(run_layer(*(ingot_session *)session, 1, 2, &error), error, INGOT_BUSY,
                 "another call");
    return NULL;
}

static void call_again_and_dawdle(void *session)
{
    expect_busy(session);
    pthread_join(start_thread(expect_busy, session), NULL);
    sleep_microseconds(2000);
}

static void expect_two_milliseconds(void *context, const ingot_node_cost *cost)
{
    *(uint32_t *)context = cost->node;
    ck_assert_uint_ge(cost->nanoseconds, 2000000);
}

TEST(a_session_is_busy_during_a_run_whose_timing_covers_the_node)
{
    ingot_arena *arena = ingot_arena_create(NULL);
    ingot_session session;
    probe callbacks = {.on_run = call_again_and_dawdle, .context = &session};
    ingot_model model =
        open_probed(arena, "input x f32[N,64]; y = test.Probe(x); output y;", &callbacks);
    ingot_tensor input = input_for_layer(2);
    ingot_tensor output = {0};
    uint32_t timed = INGOT_NO_NODE;
    ingot_run_options options = {.timing = expect_two_milliseconds, .context = &timed};
    ingot_error error;

    ASSERT_OK(ingot_session_create(arena, model, NULL, &session, &error), error);
    ASSERT_OK(ingot_run(session, &input, 1, &output, 1, &options, &error), error);
    assert_tensors_match(&output, &input, 0);
    ck_assert_uint_eq(timed, 0);
    ingot_arena_destroy(arena);
}

static void assert_rounds_up_and_keeps_subnormals(void)
{
    volatile float one = 1;
    volatile float least = FLT_MIN;

    ck_assert(one + least > 1);
    ck_assert(least / 4 > 0);
}

TEST(the_callers_floating_point_mode_is_restored_after_errors_too)
{
    const char *model = "input x f32[2]; input i i64[]; weight tiny f32[] 1e-20; a = Add(x,tiny); "
                        "y = Gather(a,i); output y;";
    tensor_list good = tensors_from_text("f32[2] 1 1; i64[] 1");
    tensor_list bad = tensors_from_text("f32[2] 1 1; i64[] 2");
    ingot_tensor output = {0};
    ingot_error error;

    fesetround(FE_UPWARD);

    test_model opened = open_test_model(converted_from_text(model, NULL), NULL);
    ASSERT_OK(ingot_session_plan(opened.session, good.items, 2, NULL, 0, NULL, &error), error);
    assert_rounds_up_and_keeps_subnormals();
    ASSERT_OK(ingot_run(opened.session, good.items, 2, &output, 1, NULL, &error), error);
    ck_assert(*(const float *)output.data == 1);
    assert_rounds_up_and_keeps_subnormals();
    ASSERT_FAILS(ingot_run(opened.session, bad.items, 2, &output, 1, NULL, &error), error,
                 INGOT_BAD_INPUT, "out of range");
    ck_assert_uint_eq(error.node, 1);
    assert_rounds_up_and_keeps_subnormals();
    ingot_arena_destroy(opened.arena);
}
