#include <string.h>

#include "tests/unit/support/counting_allocator.h"
#include "tests/unit/support/process.h"
#include "tests/unit/support/samples.h"

enum { SESSIONS = 4, WIDTH = 256 };

typedef struct {
    ingot_model model;
    ingot_tensor input;
    ingot_tensor serial;
    size_t used;
} client;

static void *serve_client(void *argument)
{
    client *self = argument;
    ingot_arena *arena = ingot_arena_create(&(ingot_arena_options){.parent = self->model.arena});
    ingot_session session;
    ingot_error error;

    ASSERT_OK(ingot_session_create(arena, self->model, NULL, &session, &error), error);
    for (int run = 0; run < 50; run++) {
        ingot_tensor output = {0};
        ASSERT_OK(ingot_run(session, &self->input, 1, &output, 1, NULL, &error), error);
        REQUIRE(memcmp(output.data, self->serial.data, self->serial.bytes) == 0);
    }
    self->used = ingot_arena_used(arena);
    ingot_arena_destroy(arena);
    return NULL;
}

TEST(four_sessions_on_four_threads_share_the_weights_and_give_the_serial_bits)
{
    test_model opened =
        open_test_model(converted_from_text("input x f32[N,256]; weight w f32[256,256] random; m = "
                                            "MatMul(x,w); y = Softmax(m); output y;",
                                            NULL),
                        NULL);
    client clients[SESSIONS];
    pthread_t threads[SESSIONS];
    ingot_error error;

    for (int i = 0; i < SESSIONS; i++) {
        ingot_tensor input = tensor_from_text(test_format("f32[%d,256] random", i + 1));
        clients[i] = (client){opened.model,
                              input,
                              {.buffer = test_allocate(input.bytes), .capacity = input.bytes},
                              0};
        ASSERT_OK(ingot_run(opened.session, &input, 1, &clients[i].serial, 1, NULL, &error), error);
    }
    for (int i = 0; i < SESSIONS; i++)
        threads[i] = start_thread(serve_client, &clients[i]);
    for (int i = 0; i < SESSIONS; i++) {
        pthread_join(threads[i], NULL);
        ck_assert_uint_lt(clients[i].used, sizeof(float) * WIDTH * WIDTH / 2);
    }
    ingot_arena_destroy(opened.arena);
}

static ingot_plan plan_layer(ingot_session session, int64_t rows)
{
    ingot_tensor input = input_for_layer(rows);
    ingot_tensor output = {0};
    ingot_plan plan;
    ingot_error error;

    input.data = NULL;
    ASSERT_OK(ingot_session_plan(session, &input, 1, &output, 1, &plan, &error), error);
    ck_assert_uint_eq(output.bytes, input.bytes);
    return plan;
}

static ingot_status run_between_guards(byte_string layer, size_t bytes, int64_t rows,
                                       ingot_error *error)
{
    enum { GUARD = 256 };
    uint8_t *memory = memset(test_allocate(GUARD + bytes + GUARD), 0xc3, GUARD + bytes + GUARD);
    ingot_arena *arena = ingot_arena_from_buffer(memory + GUARD, bytes, NULL);
    ingot_session session;
    ingot_status status = start_session(arena, layer, NULL, &session, error);

    if (status == INGOT_OK)
        status = run_layer(session, rows, 2, error);
    ingot_arena_destroy(arena);
    for (size_t i = 0; i < GUARD; i++)
        REQUIRE(memory[i] == 0xc3 && memory[GUARD + bytes + i] == 0xc3);
    return status;
}

LOOP_TEST(the_planned_size_of_an_arena_is_exact, 3)
{
    static const int64_t rows[] = {1, 37, LAYER_MOST_ROWS};
    byte_string layer = converted_layer(2);
    test_model opened = open_test_model(layer, NULL);
    size_t used = ingot_arena_used(opened.arena);
    size_t bytes = (size_t)plan_layer(opened.session, rows[_i]).arena_bytes;
    ingot_error error;

    ck_assert_uint_eq(ingot_arena_used(opened.arena), used);
    ASSERT_OK(run_layer(opened.session, rows[_i], 2, &error), error);
    ck_assert_uint_eq(ingot_arena_used(opened.arena), bytes);
    ASSERT_OK(run_between_guards(layer, bytes, rows[_i], &error), error);
    ASSERT_FAILS(run_between_guards(layer, bytes - 1, rows[_i], &error), error, INGOT_NO_MEMORY,
                 "out of memory");
    ck_assert_uint_eq(error.needed_bytes, bytes);
    for (size_t fewer = 512; fewer < used + 64; fewer += 16)
        REQUIRE(run_between_guards(layer, fewer, rows[_i], NULL) == INGOT_NO_MEMORY);
    ingot_arena_destroy(opened.arena);
}

TEST(the_workspace_is_that_of_the_largest_run_and_not_the_sum)
{
    enum { BYTES = 1 << 20 };
    byte_string layer = converted_layer(2);
    ingot_arena *arena = ingot_arena_from_buffer(test_allocate(BYTES), BYTES, NULL);
    ingot_session session;
    ingot_error error;

    ASSERT_OK(start_session(arena, layer, NULL, &session, &error), error);

    size_t largest = (size_t)plan_layer(session, LAYER_MOST_ROWS).arena_bytes;
    ingot_arena_destroy(arena);
    arena = ingot_arena_from_buffer(test_allocate(largest), largest, NULL);
    ASSERT_OK(start_session(arena, layer, NULL, &session, &error), error);
    for (int64_t rows = 16; rows <= LAYER_MOST_ROWS; rows += 16) {
        uint64_t planned = plan_layer(session, rows).arena_bytes;
        ASSERT_OK(run_layer(session, rows, 2, &error), error);
        ck_assert_uint_eq(ingot_arena_used(arena), planned);
    }
    ck_assert_uint_eq(plan_layer(session, 1).arena_bytes, largest);
    ingot_arena_destroy(arena);
}

TEST(sessions_can_use_one_fixed_workspace_in_turn)
{
    test_model opened = open_test_model(converted_layer(2), NULL);
    size_t bytes = (size_t)plan_layer(opened.session, 20).workspace_bytes;
    ingot_session_options options = {.workspace = test_allocate(bytes), .workspace_bytes = bytes};
    ingot_session sessions[2];
    ingot_error error;

    for (int i = 0; i < 2; i++)
        ASSERT_OK(
            start_session(opened.arena, converted_layer(2 + i), &options, &sessions[i], &error),
            error);

    size_t used = ingot_arena_used(opened.arena);
    for (int turn = 0; turn < 6; turn++) {
        ASSERT_OK(run_layer(sessions[turn % 2], 20, 2 + turn % 2, &error), error);
        memset(options.workspace, 0xff, bytes);
    }
    ASSERT_FAILS(run_layer(sessions[0], 40, 2, &error), error, INGOT_NO_MEMORY,
                 "the workspace has");
    ck_assert_uint_eq(error.needed_bytes, plan_layer(sessions[0], 40).workspace_bytes);
    ASSERT_OK(run_layer(sessions[0], 20, 2, &error), error);
    ck_assert_uint_eq(ingot_arena_used(opened.arena), used);
    ingot_arena_destroy(opened.arena);
}

TEST(a_session_refuses_bad_options_and_leaves_the_arena_as_it_was)
{
    const struct {
        ingot_session_options options;
        ingot_status status;
        const char *words;
    } cases[] = {
        {{.threads = -2}, INGOT_BAD_ARGUMENT, "-2 threads"},
        {{.threads = INGOT_MAX_THREADS + 1}, INGOT_BAD_ARGUMENT, "the limit is 256"},
        {{.kernels = "abacus"}, INGOT_UNSUPPORTED, "portable"},
        {{.workspace = (char *)test_allocate(8) + 4}, INGOT_BAD_ARGUMENT, "alignment of 16"},
    };
    test_model opened = open_test_model(converted_layer(2), NULL);
    ingot_arena *stranger = ingot_arena_create(NULL);
    size_t used = ingot_arena_used(opened.arena);
    ingot_session session;
    ingot_error error;

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ASSERT_FAILS(
            ingot_session_create(opened.arena, opened.model, &cases[i].options, &session, &error),
            error, cases[i].status, cases[i].words);
    ck_assert_uint_eq(ingot_arena_used(opened.arena), used);
    ASSERT_FAILS(run_layer(session, 1, 2, &error), error, INGOT_BAD_ARGUMENT, "handle is empty");
    ASSERT_FAILS(ingot_session_create(stranger, opened.model, NULL, &session, &error), error,
                 INGOT_BAD_ARGUMENT, "neither to this arena nor to an ancestor");
    ingot_arena_destroy(stranger);
    ingot_arena_destroy(opened.arena);
}

typedef struct {
    void (*work)(void *job, uint32_t index);
    void *job;
} errand;

static void *do_errand(void *argument)
{
    const errand *given = argument;

    given->work(given->job, 1);
    return NULL;
}

static void lend_two_threads(void *calls, void (*work)(void *job, uint32_t index), void *job,
                             uint32_t count)
{
    errand given = {work, job};
    pthread_t thread = start_thread(do_errand, &given);

    ck_assert_uint_eq(count, 2);
    work(job, 0);
    pthread_join(thread, NULL);
    ++*(int *)calls;
}

TEST(with_a_pool_of_the_callers_a_session_starts_no_thread)
{
    int calls = 0;
    long threads = count_process().threads;
    test_model opened =
        open_test_model(converted_layer(2),
                        &(ingot_session_options){.threads = 2, .pool = {lend_two_threads, &calls}});
    ingot_error error;

    ck_assert_int_eq(count_process().threads, threads);
    ASSERT_OK(run_layer(opened.session, LAYER_MOST_ROWS, 2, &error), error);
    ck_assert_int_gt(calls, 0);
    ingot_arena_destroy(opened.arena);
}
