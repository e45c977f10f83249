#include <sched.h>
#include <stdatomic.h>

#include "tests/unit/support/counting_allocator.h"
#include "tests/unit/support/process.h"
#include "tests/unit/support/samples.h"

enum { ROUNDS = 10000 };

#define THREE_PROBES \
    "input x f32[N,64]; a = test.Probe(x); b = test.Probe(a); y = test.Probe(b); output y;"

static ingot_arena *child_of(ingot_arena *parent)
{
    return ingot_arena_create(&(ingot_arena_options){.parent = parent});
}

static ingot_status run_one_row(ingot_session session, const ingot_run_options *options)
{
    ingot_tensor input = input_for_layer(1);

    return ingot_run(session, &input, 1, NULL, 0, options, NULL);
}

TEST(handles_are_stale_after_a_reset_even_once_the_arena_is_in_use_again)
{
    byte_string layer = converted_layer(2);
    test_model old = open_test_model(layer, NULL);
    ingot_arena *grandchild = child_of(child_of(old.arena));
    ingot_tensor input = input_for_layer(1);
    ingot_session inner;
    ingot_session fresh;
    ingot_error error;

    ASSERT_OK(ingot_session_create(grandchild, old.model, NULL, &inner, &error), error);
    ck_assert_int_eq(ingot_arena_reset(old.arena), INGOT_OK);
    ck_assert_int_eq(ingot_arena_reset(old.arena), INGOT_OK);
    ASSERT_OK(start_session(old.arena, layer, NULL, &fresh, &error), error);
    ASSERT_FAILS(run_layer(old.session, 1, 2, &error), error, INGOT_STALE, "has been reset");
    ck_assert_int_eq(run_layer(inner, 1, 2, NULL), INGOT_STALE);
    ck_assert_int_eq(ingot_session_plan(inner, &input, 1, NULL, 0, NULL, NULL), INGOT_STALE);
    ck_assert_int_eq(ingot_session_describe(inner, &(ingot_session_info){0}, NULL), INGOT_STALE);
    ck_assert_int_eq(ingot_model_describe(old.model, &(ingot_model_info){0}, NULL), INGOT_STALE);
    ck_assert_int_eq(ingot_session_create(grandchild, old.model, NULL, &inner, NULL), INGOT_STALE);
    ASSERT_OK(run_layer(fresh, 1, 2, &error), error);
    ingot_arena_destroy(old.arena);
}

TEST(resetting_a_child_spares_its_parent_and_its_siblings)
{
    test_model opened = open_test_model(converted_layer(2), NULL);
    ingot_arena *children[] = {child_of(opened.arena), child_of(opened.arena)};
    ingot_session sessions[2];
    ingot_error error;

    for (int i = 0; i < 2; i++)
        ASSERT_OK(ingot_session_create(children[i], opened.model, NULL, &sessions[i], &error),
                  error);
    ingot_arena_reset(children[0]);
    ck_assert_int_eq(run_layer(sessions[0], 1, 2, NULL), INGOT_STALE);
    ASSERT_OK(run_layer(sessions[1], 1, 2, &error), error);
    ASSERT_OK(run_layer(opened.session, 1, 2, &error), error);
    ingot_arena_destroy(opened.arena);
}

TEST(a_reset_joins_the_workers_and_unmaps_in_children_too)
{
    const char *path = test_path("layer.ingot");
    process_counts before = count_process();
    allocation_counts counts = {0};
    ingot_arena *parent = counted_arena(&counts);
    ingot_arena *child = child_of(parent);
    size_t empty_bytes = counts.live_bytes;
    ingot_model model;
    ingot_session session;
    ingot_error error;

    test_write_file(path, converted_layer(2));
    ASSERT_OK(ingot_model_open(parent, path, NULL, &model, &error), error);
    ASSERT_OK(ingot_session_create(child, model, &(ingot_session_options){.threads = 3}, &session,
                                   &error),
              error);
    ASSERT_OK(run_layer(session, LAYER_MOST_ROWS, 2, &error), error);
    ck_assert_int_eq(count_process().threads, before.threads + 2);
    ck_assert_int_eq(count_process().file_mappings, before.file_mappings + 1);
    ingot_arena_reset(parent);
    assert_nothing_left_since(before);
    ck_assert_uint_eq(counts.live_bytes, empty_bytes);
    ingot_arena_destroy(parent);
    ck_assert_uint_eq(counts.live_bytes, 0);
}

/* ---- A reset and one run, in a known order ---- */

typedef struct {
    ingot_arena *arena;
    ingot_model model;
    pthread_t resetter;
    atomic_int runs;
    atomic_int releases;
    ingot_status answer;
} scene;

static void *reset_arena(void *arena)
{
    REQUIRE(ingot_arena_reset(arena) == INGOT_OK);
    return NULL;
}

static void count_release(void *context)
{
    ((scene *)context)->releases++;
}

static void linger_under_a_reset(void *context)
{
    scene *self = context;

    if (self->runs++)
        return;
    self->resetter = start_thread(reset_arena, self->arena);
    while (ingot_model_describe(self->model, &(ingot_model_info){0}, NULL) == INGOT_OK)
        sched_yield();
    sleep_microseconds(50000);
    ck_assert_int_eq(self->releases, 0);
}

LOOP_TEST(a_reset_waits_for_the_node_in_flight_and_cancels_the_rest, 2)
{
    scene self = {.arena = ingot_arena_create(NULL)};
    probe callbacks = {
        .on_run = linger_under_a_reset, .on_release = count_release, .context = &self};
    ingot_session session;
    ingot_error error;

    self.model = open_probed(self.arena, THREE_PROBES, &callbacks);
    ASSERT_OK(ingot_session_create(_i ? child_of(self.arena) : self.arena, self.model, NULL,
                                   &session, &error),
              error);
    ck_assert_int_eq(run_one_row(session, NULL), INGOT_CANCELLED);
    pthread_join(self.resetter, NULL);
    ck_assert_int_eq(self.runs, 1);
    ck_assert_int_eq(self.releases, 3);
    ingot_arena_destroy(self.arena);
}

static void reset_from_inside(void *context)
{
    scene *self = context;

    self->answer = ingot_arena_reset(self->arena);
}

static void destroy_from_inside(void *context)
{
    reset_from_inside(context);
    ingot_arena_destroy(((scene *)context)->arena);
}

static int32_t reset_from_cancel_hook(void *context)
{
    reset_from_inside(context);
    return 0;
}

static void reset_from_timing_hook(void *context, const ingot_node_cost *cost)
{
    (void)cost;
    reset_from_inside(context);
}

static const struct {
    probe callbacks;
    ingot_run_options options;
} insides[] = {
    {.callbacks = {.on_shape = reset_from_inside}},
    {.callbacks = {.on_run = reset_from_inside}},
    {.callbacks = {.on_run = destroy_from_inside}},
    {.options = {.cancel = reset_from_cancel_hook}},
    {.options = {.timing = reset_from_timing_hook}},
};

LOOP_TEST(a_reset_from_a_callback_only_cancels, 2 * COUNT_OF(insides))
{
    scene self = {.arena = ingot_arena_create(NULL)};
    probe callbacks = insides[_i / 2].callbacks;
    ingot_run_options options = insides[_i / 2].options;
    ingot_model model = open_probed(self.arena, THREE_PROBES, &callbacks);
    ingot_session session;
    ingot_error error;

    callbacks.context = options.context = &self;
    ASSERT_OK(ingot_session_create(_i % 2 ? child_of(self.arena) : self.arena, model, NULL,
                                   &session, &error),
              error);
    ck_assert_int_eq(run_one_row(session, &options), INGOT_CANCELLED);
    ck_assert_int_eq(self.answer, INGOT_BUSY);
    callbacks = (probe){0};
    ck_assert_int_eq(run_one_row(session, NULL), INGOT_OK);
    ingot_arena_destroy(self.arena);
}

static void reenter_from_release(void *context)
{
    scene *self = context;
    ingot_session session;

    self->releases++;
    ck_assert_int_eq(ingot_arena_reset(self->arena), INGOT_BUSY);
    ck_assert_int_eq(ingot_session_create(self->arena, self->model, NULL, &session, NULL),
                     INGOT_BUSY);
    ck_assert_ptr_null(child_of(self->arena));
}

TEST(a_release_callback_cannot_deadlock_the_reset_that_called_it)
{
    scene self = {.arena = ingot_arena_create(NULL)};
    probe callbacks = {.on_release = reenter_from_release, .context = &self};
    ingot_session session;
    ingot_error error;

    self.model = open_probed(self.arena, THREE_PROBES, &callbacks);
    ASSERT_OK(ingot_session_create(self.arena, self.model, NULL, &session, &error), error);
    ck_assert_int_eq(ingot_arena_reset(self.arena), INGOT_OK);
    ingot_arena_destroy(self.arena);
    ck_assert_int_eq(self.releases, 3);
}

enum { DESTROY_CHILD, CREATE_GRANDCHILD, OPEN_IN_CHILD, INTRUSION_COUNT };

typedef struct {
    int kind;
    ingot_arena *child;
    byte_string layer;
    pthread_t thread;
    atomic_bool is_done;
} intrusion;

static void *intrude(void *argument)
{
    intrusion *self = argument;
    ingot_session session;

    if (self->kind == DESTROY_CHILD)
        ingot_arena_destroy(self->child);
    else if (self->kind == CREATE_GRANDCHILD)
        REQUIRE(child_of(self->child));
    else
        REQUIRE(start_session(self->child, self->layer, NULL, &session, NULL) == INGOT_OK);
    self->is_done = true;
    return NULL;
}

static void invite_intrusion(void *context)
{
    intrusion *self = context;

    self->thread = start_thread(intrude, self);
    sleep_microseconds(50000);
    ck_assert(!self->is_done);
}

LOOP_TEST(changes_to_a_child_wait_until_its_parents_reset_is_over, INTRUSION_COUNT)
{
    ingot_arena *parent = ingot_arena_create(NULL);
    intrusion self = {.kind = _i, .child = child_of(parent), .layer = converted_layer(2)};
    probe callbacks = {.on_release = invite_intrusion, .context = &self};
    ingot_model model =
        open_probed(parent, "input x f32[1]; y = test.Probe(x); output y;", &callbacks);
    ingot_session session;
    ingot_error error;

    ASSERT_OK(ingot_session_create(parent, model, NULL, &session, &error), error);
    reset_arena(parent);
    pthread_join(self.thread, NULL);
    ck_assert(self.is_done);
    ingot_arena_destroy(parent);
}

/* ---- Races ---- */

typedef struct {
    ingot_arena *parent;
    ingot_arena *child;
    ingot_model model;
    ingot_session sessions[2]; /* in the parent, and in the child */
    pthread_barrier_t barrier; /* before and after each round */
    atomic_int outcomes[INGOT_STATUS_COUNT];
} race;

typedef struct {
    race *shared;
    void (*act)(race *shared, int round);
} racer;

/* A run takes some microseconds, and so does this. */
static void dawdle(int round)
{
    for (atomic_int turn = 0; turn < round * 37 % 2000;)
        turn++;
    if (round % 3 == 0)
        sched_yield();
}

static void yield_the_core(void *context, const ingot_node_cost *cost)
{
    (void)context;
    (void)cost;
    sched_yield();
}

/* Yielding between nodes lets a reset land inside a run even on one core. */
static void run_a_few_times(race *shared, ingot_session session, int round)
{
    ingot_status status = INGOT_OK;

    for (int run = 0; run < 3 && status == INGOT_OK; run++) {
        if (run == 1 && round % 8 == 1)
            status = run_one_row(session, &(ingot_run_options){.timing = yield_the_core});
        else
            status = run_layer(session, round % 50 ? 1 + run * 2 : LAYER_MOST_ROWS, 2, NULL);
        shared->outcomes[status]++;
    }
}

static void run_in_parent(race *shared, int round)
{
    run_a_few_times(shared, shared->sessions[0], round);
}

static void run_in_child(race *shared, int round)
{
    run_a_few_times(shared, shared->sessions[1], round);
    if (round % 2)
        reset_arena(round % 4 == 1 ? shared->parent : shared->child);
}

static void run_in_passing_child(race *shared, int round)
{
    ingot_arena *child = child_of(round % 2 ? shared->parent : shared->child);
    ingot_session session;
    ingot_status status = ingot_session_create(child, shared->model, NULL, &session, NULL);

    if (status == INGOT_OK)
        run_a_few_times(shared, session, round);
    else
        shared->outcomes[status]++;
    ingot_arena_destroy(child);
}

static void *take_part(void *argument)
{
    const racer *self = argument;

    for (int round = 0; round < ROUNDS; round++) {
        pthread_barrier_wait(&self->shared->barrier);
        self->act(self->shared, round);
        pthread_barrier_wait(&self->shared->barrier);
    }
    return NULL;
}

static void race_once(race *shared, const char *path, int round)
{
    ingot_session_options options = {.threads = round % 10 ? 1 : 2};
    ingot_error error;

    ASSERT_OK(ingot_model_open(shared->parent, path, NULL, &shared->model, &error), error);
    for (int i = 0; i < 2; i++)
        ASSERT_OK(ingot_session_create(i ? shared->child : shared->parent, shared->model, &options,
                                       &shared->sessions[i], &error),
                  error);
    pthread_barrier_wait(&shared->barrier);
    dawdle(round);
    reset_arena(shared->parent);
    for (int i = 0; i < 2; i++)
        REQUIRE(run_one_row(shared->sessions[i], NULL) == INGOT_STALE);
    pthread_barrier_wait(&shared->barrier);
}

TEST(runs_that_race_resets_end_right_cancelled_or_stale)
{
    const char *path = test_path("layer.ingot");
    process_counts before = count_process();
    allocation_counts counts = {0};
    race shared = {.parent = counted_arena(&counts)};
    racer racers[] = {
        {&shared, run_in_parent}, {&shared, run_in_child}, {&shared, run_in_passing_child}};
    pthread_t threads[COUNT_OF(racers)];

    shared.child = child_of(shared.parent);
    test_write_file(path, converted_layer(2));
    pthread_barrier_init(&shared.barrier, NULL, COUNT_OF(racers) + 1);
    for (size_t i = 0; i < COUNT_OF(racers); i++)
        threads[i] = start_thread(take_part, &racers[i]);
    for (int round = 0; round < ROUNDS; round++)
        race_once(&shared, path, round);
    for (size_t i = 0; i < COUNT_OF(racers); i++)
        pthread_join(threads[i], NULL);
    ingot_arena_destroy(shared.parent);
    for (int status = 0; status < INGOT_STATUS_COUNT; status++) {
        bool is_expected = status == INGOT_OK || status == INGOT_STALE || status == INGOT_CANCELLED;
        ck_assert_msg((shared.outcomes[status] > 0) == is_expected, "%d times: %s",
                      (int)shared.outcomes[status], ingot_status_text(status));
    }
    ck_assert_uint_eq(counts.live_bytes, 0);
    assert_nothing_left_since(before);
}
