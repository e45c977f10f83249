/* Planning and running. */
#include "expect.h"

static void a_plan_foretells_the_run(ingot_arena *arena, ingot_model model)
{
    ingot_session session = start_session(arena, model);
    ingot_tensor input = colors_input();
    ingot_tensor output = {.name = "scores"};
    ingot_plan plan = {0};

    SUCCEEDS(ingot_session_plan(session, &input, 1, &output, 1, &plan, &last_error));
    EXPECT(output.rank == 2 && output.bytes == 12 && plan.multiply_adds == 9);
    SUCCEEDS(ingot_run(session, &input, 1, &output, 1, NULL, &last_error));
    EXPECT(are_colors_scores(&output) && ingot_arena_used(arena) == plan.arena_bytes);

    INGOT_ALIGNED static char workspace[1 << 16];
    ingot_session_options options = {.workspace = workspace,
                                     .workspace_bytes = (size_t)plan.workspace_bytes};
    EXPECT(options.workspace_bytes <= sizeof workspace);
    SUCCEEDS(ingot_session_create(arena, model, &options, &session, &last_error));
    SUCCEEDS(ingot_run(session, &input, 1, &output, 1, NULL, &last_error));
    EXPECT(are_colors_scores(&output));
    EXPECT((uintptr_t)output.data - (uintptr_t)workspace < options.workspace_bytes);
}

static void a_loop_has_no_plan(ingot_arena *arena)
{
    ingot_session session = start_session(arena, open_model(arena, "models/branches.ingot"));
    ingot_tensor inputs[] = {{.type = INGOT_F32, .rank = 1, .shape = {2}}, {.type = INGOT_I64}};

    FAILS(ingot_session_plan(session, inputs, 2, NULL, 0, NULL, &last_error), INGOT_DATA_DEPENDENT);
}

static void a_short_buffer_loses_nothing(ingot_session session)
{
    float scores[3];
    ingot_tensor input = colors_input();
    ingot_tensor output = {.buffer = scores, .capacity = sizeof scores - 1};

    FAILS(ingot_run(session, &input, 1, &output, 1, NULL, &last_error), INGOT_SHORT_BUFFER);
    EXPECT(output.bytes == sizeof scores && last_error.needed_bytes == sizeof scores);
    output.capacity = sizeof scores;
    SUCCEEDS(ingot_session_outputs(session, &output, 1, &last_error));
    EXPECT(output.data == scores && are_colors_scores(&output));
    input.type = INGOT_I32;
    FAILS(ingot_run(session, &input, 1, &output, 1, NULL, &last_error), INGOT_BAD_INPUT);
    EXPECT(strstr(last_error.message, "pixels"));
}

typedef struct {
    ingot_session session;
    uint32_t last_node;
    uint64_t nanoseconds;
    uint64_t multiply_adds;
} run_record;

static void add_cost(void *context, const ingot_node_cost *cost)
{
    run_record *record = context;

    EXPECT(ingot_session_reset_state(record->session, NULL) == INGOT_BUSY);
    record->last_node = cost->node;
    record->nanoseconds += cost->nanoseconds;
    record->multiply_adds += cost->multiply_adds;
}

static int32_t is_past_the_layer(void *context)
{
    return ((const run_record *)context)->multiply_adds > 0;
}

static void a_run_is_timed_and_cancelled(ingot_arena *arena, ingot_model model)
{
    const uint64_t hour = UINT64_C(3600000000000);
    run_record record = {.session = start_session(arena, model)};
    ingot_run_options options = {.timing = add_cost, .context = &record};
    ingot_tensor input = colors_input();
    ingot_model_info info = {0};

    SUCCEEDS(ingot_model_describe(model, &info, &last_error));
    SUCCEEDS(ingot_run(record.session, &input, 1, NULL, 0, &options, &last_error));
    EXPECT(record.last_node == info.node_count - 1 && record.multiply_adds == 9);
    EXPECT(record.nanoseconds < hour);
    options.cancel = is_past_the_layer;
    FAILS(ingot_run(record.session, &input, 1, NULL, 0, &options, &last_error), INGOT_CANCELLED);
}

static void run_backwards(void *calls, void (*work)(void *, uint32_t), void *job, uint32_t count)
{
    ++*(int *)calls;
    while (count--)
        work(job, count);
}

static void a_pool_of_the_callers_does_the_work(ingot_arena *arena, ingot_model model)
{
    enum { PICTURES = 1 << 14 };
    static float pixels[PICTURES][3 * 16];
    int calls = 0;
    ingot_thread_pool pool = {.run = run_backwards, .context = &calls};
    ingot_session_options options = {.threads = 2, .kernels = "portable", .pool = pool};
    ingot_session_info info = {0};
    ingot_session session;
    ingot_tensor one = colors_input();
    ingot_tensor all = {NULL, INGOT_F32, 4, {PICTURES, 3, 4, 4}, pixels, .bytes = sizeof pixels};
    ingot_tensor output = {0};

    memcpy(pixels[0], one.data, one.bytes);
    SUCCEEDS(ingot_session_create(arena, model, &options, &session, &last_error));
    SUCCEEDS(ingot_session_describe(session, &info, &last_error));
    EXPECT(info.threads == 2 && same_text(info.kernels, "portable"));
    SUCCEEDS(ingot_run(session, &all, 1, &output, 1, NULL, &last_error));
    EXPECT(calls > 0 && NEAR(output.data, .125f, .25f, .625f, 1 / 3.0f));
    SUCCEEDS(ingot_arena_reset(arena));
}

static void threads_and_kernels_are_chosen(ingot_arena *arena, ingot_model model)
{
    ingot_session_options options = {.threads = INGOT_THREADS_AUTO};
    ingot_session_info info = {0};
    ingot_session session;

    SUCCEEDS(ingot_session_create(arena, model, &options, &session, &last_error));
    SUCCEEDS(ingot_session_describe(session, &info, &last_error));
    EXPECT(info.threads >= 1 && info.threads <= INGOT_MAX_THREADS);
    EXPECT(same_text(info.kernels, ingot_kernel_set(0)) && !ingot_kernel_set(1000));
    options.kernels = "abacus";
    FAILS(ingot_session_create(arena, model, &options, &session, &last_error), INGOT_UNSUPPORTED);
}

static void state_is_kept_until_it_is_forgotten(ingot_arena *arena)
{
    static const float x[] = {1, 2};
    ingot_session session = start_session(arena, open_model(arena, "models/running_sum.ingot"));
    ingot_tensor input = {"x", INGOT_F32, 1, {2}, x, .bytes = sizeof x};
    ingot_tensor output = {.name = "after"};

    for (int i = 0; i < 3; i++)
        SUCCEEDS(ingot_run(session, &input, 1, &output, 1, NULL, &last_error));
    EXPECT(NEAR(output.data, 3, 6));
    SUCCEEDS(ingot_session_reset_state(session, &last_error));
    SUCCEEDS(ingot_run(session, &input, 1, &output, 1, NULL, &last_error));
    EXPECT(NEAR(output.data, 1, 2));
}

static void a_sequence_is_tensors_of_one_name(ingot_arena *arena)
{
    static const float x[] = {1, 2};
    static const int64_t place = 0;
    ingot_session session = start_session(arena, open_model(arena, "models/sequences.ingot"));
    ingot_tensor inputs[] = {{"items", INGOT_F32, 1, {2}, x, .bytes = 8},
                             {"x", INGOT_F32, 1, {1}, x + 1, .bytes = 4},
                             {"place", INGOT_I64, 0, {0}, &place, .bytes = 8}};
    ingot_tensor outputs[] = {
        {.name = "longer"}, {.name = "longer"}, {.name = "longer"}, {.name = "same"}};

    SUCCEEDS(ingot_run(session, inputs, 3, outputs, 4, NULL, &last_error));
    EXPECT(outputs[0].sequence_length == 2 && outputs[3].sequence_length == -1);
    EXPECT(NEAR(outputs[0].data, 2) && NEAR(outputs[1].data, 1, 2));
    EXPECT(outputs[2].type == INGOT_NO_TYPE);
}

void check_sessions(ingot_arena *arena)
{
    ingot_model colors = open_model(arena, "models/colors.ingot");

    a_plan_foretells_the_run(arena, colors);
    a_loop_has_no_plan(arena);
    a_short_buffer_loses_nothing(start_session(arena, colors));
    a_run_is_timed_and_cancelled(arena, colors);
    threads_and_kernels_are_chosen(arena, colors);
    state_is_kept_until_it_is_forgotten(arena);
    a_sequence_is_tensors_of_one_name(arena);
    a_pool_of_the_callers_does_the_work(arena, colors);
}
