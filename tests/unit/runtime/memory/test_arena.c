#include <errno.h>
#include <string.h>

#include "runtime/memory/arena.h"
#include "runtime/memory/poison.h"
#include "tests/unit/support/counting_allocator.h"
#include "tests/unit/support/process.h"
#include "tests/unit/support/samples.h"
#include "tests/unit/support/system_calls.h"

static int64_t random_rows(int most)
{
    return 1 + (int64_t)((test_random() + 1) / 2 * (float)(most - 1));
}

TEST(ten_thousand_cycles_of_open_run_and_reset_leave_the_process_as_it_was)
{
    const char *paths[] = {test_path("two.ingot"), test_path("three.ingot")};
    ingot_arena *arena = ingot_arena_create(NULL);
    process_counts early = {0};
    ingot_error error;

    for (int i = 0; i < 2; i++)
        test_write_file(paths[i], converted_layer(2 + i));
    for (int cycle = 0; cycle < 10000; cycle++) {
        ingot_session_options options = {.threads = cycle % 7 ? 1 : 2};
        ingot_model model;
        ingot_session session;
        ASSERT_OK(ingot_model_open(arena, paths[cycle % 2], NULL, &model, &error), error);
        ASSERT_OK(ingot_session_create(arena, model, &options, &session, &error), error);
        ASSERT_OK(run_layer(session, random_rows(4), 2 + cycle % 2, &error), error);
        ASSERT_OK(run_layer(session, random_rows(cycle % 20 ? 16 : LAYER_MOST_ROWS), 2 + cycle % 2,
                            &error),
                  error);
        ingot_arena_reset(arena);
        if (cycle == 10)
            early = count_process();
    }
    assert_no_growth_since(early);
    ingot_arena_destroy(arena);
}

TEST(a_session_does_not_grow_over_a_hundred_thousand_random_shapes)
{
    test_model opened = open_test_model(converted_layer(2), NULL);
    process_counts early = {0};
    ingot_error error;

    for (int run = 0; run < 100000; run++) {
        ASSERT_OK(
            run_layer(opened.session, random_rows(run % 200 ? 4 : LAYER_MOST_ROWS), 2, &error),
            error);
        if (run == 10)
            early = count_process();
    }
    assert_no_growth_since(early);
    ingot_arena_destroy(opened.arena);
}

typedef struct {
    allocation_counts counts;
    ingot_arena *parent;
    ingot_arena *child;
    ingot_model model;
    ingot_session session;
    ingot_error error;
} start_up;

enum { MAKE_PARENT, MAKE_CHILD, OPEN, OPEN_A_COPY, CREATE_SESSION, RUN, RUN_LARGER, STEP_COUNT };

static ingot_status take_step(start_up *self, int step, const char *path)
{
    switch (step) {
    case MAKE_PARENT:
        self->parent = counted_arena(&self->counts);
        return self->parent ? INGOT_OK : INGOT_NO_MEMORY;
    case MAKE_CHILD:
        self->child = ingot_arena_create(&(ingot_arena_options){.parent = self->parent});
        return self->child ? INGOT_OK : INGOT_NO_MEMORY;
    case OPEN:
    case OPEN_A_COPY:
        return ingot_model_open(self->parent, path, &(ingot_model_options){.copy = step != OPEN},
                                &self->model, &self->error);
    case CREATE_SESSION:
        return ingot_session_create(self->child, self->model,
                                    &(ingot_session_options){.threads = 4}, &self->session,
                                    &self->error);
    default:
        return run_layer(self->session, step == RUN ? 2 : LAYER_MOST_ROWS, 2, &self->error);
    }
}

/* Fails each of the step's calls in turn, until the step gets through. Returns their names. */
static const char *fail_every_call_of(start_up *self, int step, const char *path)
{
    const char *names = "";

    for (long skipped = 0;; skipped++) {
        process_counts before = count_process();
        size_t live_bytes = self->counts.live_bytes;
        size_t used = ingot_arena_used(self->parent) + ingot_arena_used(self->child);

        fail_system_call_after(skipped);
        ingot_status status = take_step(self, step, path);
        const char *failed = stop_failing_system_calls();
        if (!failed) {
            ASSERT_OK(status, self->error);
            return names;
        }
        ck_assert_msg(status == INGOT_NO_MEMORY || status == INGOT_SYSTEM_ERROR, "%s", failed);
        assert_nothing_left_since(before);
        if (step != RUN_LARGER) { /* which lets go of the smaller workspace first */
            ck_assert_uint_eq(self->counts.live_bytes, live_bytes);
            ck_assert_uint_eq(ingot_arena_used(self->parent) + ingot_arena_used(self->child), used);
        }
        names = test_format("%s %s", names, failed);
    }
}

TEST(failing_any_allocation_system_call_or_thread_start_is_an_error_that_leaves_nothing)
{
    static const char *const expected[STEP_COUNT] = {
        [MAKE_PARENT] = "malloc pthread_mutex_init pthread_cond_init",
        [MAKE_CHILD] = "malloc",
        [OPEN] = "malloc open fstat mmap",
        [OPEN_A_COPY] = "mmap malloc",
        [CREATE_SESSION] = "pthread_cond_init pthread_create pthread_create pthread_create",
        [RUN] = "malloc",
        [RUN_LARGER] = "malloc"};
    const char *path = test_path("layer.ingot");
    process_counts before = count_process();
    start_up self = {0};

    test_write_file(path, converted_layer(2));
    for (int step = 0; step < STEP_COUNT; step++) {
        const char *failed = fail_every_call_of(&self, step, path);
        ck_assert_msg(strstr(failed, expected[step]), "step %d made only:%s", step, failed);
    }
    ingot_arena_destroy(self.parent);
    ck_assert_uint_eq(self.counts.live_bytes, 0);
    assert_nothing_left_since(before);
}

TEST(retrying_a_damaged_model_never_grows_the_arena)
{
    const char *path = test_path("damaged.ingot");
    byte_string layer = converted_layer(2);
    test_model opened = open_test_model(layer, NULL);
    size_t used = ingot_arena_used(opened.arena);
    process_counts before = count_process();
    ingot_model model;
    ingot_error error;

    test_write_file(path, (byte_string){layer.data, layer.size / 2});
    for (uint32_t attempt = 0; attempt < 100; attempt++)
        ASSERT_FAILS(ingot_model_open(opened.arena, path,
                                      &(ingot_model_options){.copy = attempt % 2}, &model, &error),
                     error, INGOT_BAD_MODEL, path);
    ck_assert_uint_eq(ingot_arena_used(opened.arena), used);
    assert_nothing_left_since(before);
    ASSERT_OK(run_layer(opened.session, 2, 2, &error), error);
    ingot_arena_destroy(opened.arena);
}

static int refuse_everything(const char *name, const char *path)
{
    (void)name;
    (void)path;
    return ENOMEM;
}

LOOP_TEST(a_warm_run_allocates_nothing_and_destroying_leaves_no_byte, 2)
{
    allocation_counts counts = {0};
    ingot_arena *arena = counted_arena(&counts);
    ingot_status status = INGOT_OK;
    ingot_session session;
    ingot_error error;

    ASSERT_OK(start_session(arena, converted_layer(2), &(ingot_session_options){.threads = 1 + _i},
                            &session, &error),
              error);
    ASSERT_OK(run_layer(session, LAYER_MOST_ROWS, 2, &error), error);

    size_t allocations = counts.allocations;
    fail_system_call_after(0);
    for (int64_t rows = LAYER_MOST_ROWS; rows >= 0 && status == INGOT_OK; rows -= 32)
        status = run_layer(session, rows, 2, &error);
    ck_assert_ptr_null(stop_failing_system_calls());
    ASSERT_OK(status, error);
    ck_assert_uint_eq(counts.allocations, allocations);
    ingot_arena_destroy(arena);
    ck_assert_uint_eq(counts.live_bytes, 0);
}

TEST(an_arena_in_a_buffer_needs_no_heap)
{
    enum { BYTES = 1 << 18 };
    byte_string layer = converted_layer(2);
    ingot_arena *arena = ingot_arena_from_buffer(test_allocate(BYTES), BYTES, NULL);
    ingot_session session;
    ingot_error error;

    intercept_system_calls(refuse_everything);
    ingot_status status = start_session(arena, layer, NULL, &session, &error);
    if (status == INGOT_OK)
        status = run_layer(session, 16, 2, &error);
    ingot_arena_destroy(arena);
    intercept_system_calls(NULL);
    ASSERT_OK(status, error);
}

TEST(a_small_model_that_declares_huge_tensors_is_refused_under_the_limit)
{
    enum { LIMIT = 1 << 20 };
    byte_string source =
        onnx_from_text("input x f32[1]; weight s i64[2] 10000 10000; big = ConstantOfShape(s) "
                       "value={f32[1] 1}; y = Add(big,x); output y;");
    allocation_counts counts = {0};
    ingot_arena *arena = ingot_arena_create(
        &(ingot_arena_options){.max_bytes = LIMIT, .allocator = counting_allocator(&counts)});
    ingot_tensor input = tensor_from_text("f32[1] 1");
    ingot_converted converted;
    ingot_session session;
    ingot_error error;

    ASSERT_OK(ingot_convert_from_memory(arena, source.data, source.size, NULL, &converted, &error),
              error);
    ASSERT_OK(start_session(arena, (byte_string){(uint8_t *)converted.data, converted.bytes}, NULL,
                            &session, &error),
              error);
    ASSERT_FAILS(ingot_run(session, &input, 1, NULL, 0, NULL, &error), error, INGOT_NO_MEMORY,
                 "its limit is 1048576");
    ck_assert_uint_ge(error.needed_bytes, sizeof(float) * 10000 * 10000);
    ck_assert_uint_lt(counts.peak_bytes, LIMIT);
    ingot_arena_destroy(arena);
}

TEST(a_buffer_and_a_model_may_lie_at_any_offset)
{
    enum { BYTES = 1 << 17 };
    byte_string layer = converted_layer(2);
    char *buffer = test_allocate(BYTES + 64);
    uint8_t *place = test_allocate(layer.size + 64);

    for (size_t offset = 0; offset < 64; offset++) {
        ingot_arena *arena = ingot_arena_from_buffer(buffer + offset, BYTES, NULL);
        ingot_model_options options = {.copy = offset % INGOT_ALIGNMENT != 0};
        ingot_model model;
        ingot_session session;
        ingot_error error;

        memcpy(place + offset, layer.data, layer.size);
        if (options.copy) {
            ck_assert_int_ne(
                ingot_model_from_memory(arena, place + offset, layer.size, NULL, &model, &error),
                INGOT_OK);
            ck_assert_ptr_nonnull(strstr(error.message, "alignment"));
        }
        ASSERT_OK(
            ingot_model_from_memory(arena, place + offset, layer.size, &options, &model, &error),
            error);
        if (options.copy)
            memset(place, 0, layer.size + 64);
        ASSERT_OK(ingot_session_create(arena, model, NULL, &session, &error), error);
        ASSERT_OK(run_layer(session, 7, 2, &error), error);
        ingot_arena_destroy(arena);
    }
}

static const char *const dirty_cases[][2] = {
    {"input x f32[1,3,9,9]; weight w f32[5,3,3,3] random; weight d f32[5,1,3,3] random;"
     "a = Conv(x,w) pads=[1,1,1,1]; b = Conv(a,d) group=5 pads=[1,0,1,0];"
     "y = AveragePool(b) kernel_shape=[2,2] pads=[1,1,1,1]; output y;",
     "f32[1,3,9,9] random"},
    {"input x f32[2,7,19]; weight g f32[19] random; n = LayerNormalization(x,g);"
     "t = Transpose(n) perm=[0,2,1]; m = MatMul(n,t); y = Softmax(m); output y;",
     "f32[2,7,19] random"},
    {"input x f32[3,5]; weight p i64[4] 1 2 0 1; a = Pad(x,p); y = ReduceMean(a) axes=[0]; output "
     "y;",
     "f32[3,5] random"},
    {"input a f32[2,0]; input b f32[0,3]; y = MatMul(a,b); output y;", "f32[2,0]; f32[0,3]"},
};

LOOP_TEST(outputs_do_not_depend_on_what_the_buffer_held, COUNT_OF(dirty_cases))
{
    enum { BYTES = 1 << 20 };
    byte_string converted = converted_from_text(dirty_cases[_i][0], NULL);
    tensor_list inputs = tensors_from_text(dirty_cases[_i][1]);
    ingot_arena *arenas[2];
    ingot_tensor outputs[2] = {0};
    ingot_session session;
    ingot_error error;

    for (int i = 0; i < 2; i++) {
        arenas[i] =
            ingot_arena_from_buffer(memset(test_allocate(BYTES), i * 0xff, BYTES), BYTES, NULL);
        ASSERT_OK(start_session(arenas[i], converted, NULL, &session, &error), error);
        ASSERT_OK(ingot_run(session, inputs.items, inputs.count, &outputs[i], 1, NULL, &error),
                  error);
    }
    ck_assert_uint_gt(outputs[0].bytes, 0);
    ck_assert_mem_eq(outputs[0].data, outputs[1].data, outputs[0].bytes);
    ingot_arena_destroy(arenas[0]);
    ingot_arena_destroy(arenas[1]);
}

#if HAS_POISON
LOOP_TEST(the_sanitizer_knows_which_memory_is_free, 2)
{
    ingot_arena *arena =
        _i ? ingot_arena_from_buffer(test_allocate(4096), 4096, NULL) : ingot_arena_create(NULL);
    arena_call call;

    ck_assert_int_eq(arena_begin(&call, arena, NULL), INGOT_OK);

    char *object = arena_allocate(&call, 1, 24);
    char *block = arena_take_block(&call, 40);
    ck_assert(!__asan_region_is_poisoned(object, 24) && __asan_address_is_poisoned(object + 24));
    ck_assert(!__asan_region_is_poisoned(block, 40) && __asan_address_is_poisoned(block + 40));
    arena_release_block(&call, block);
    ck_assert(__asan_address_is_poisoned(block));
    ck_assert_int_eq(arena_leave(&call, INGOT_OK), INGOT_OK);
    ingot_arena_reset(arena);
    ck_assert(__asan_address_is_poisoned(object));
    ingot_arena_destroy(arena);
}
#endif
