/* What an operator's callbacks see. ../plugin.c does the arithmetic. */
#include "expect.h"

#define CUSTOM "models/custom.ingot"

static const float x[] = {2, 4};
static const ingot_tensor input = {"x", INGOT_F32, 1, {2}, x, .bytes = sizeof x};

static ingot_status refuse(ingot_custom_call *call)
{
    EXPECT(same_text(call->node_name, "flip") && *(const int *)call->context == 0);
    EXPECT(call->attribute_count == 3 && NEAR(call->inputs[0].data, -2, -4));
    call->failure = "not today";
    return INGOT_BAD_INPUT;
}

static void count_release(void *releases, void *state)
{
    EXPECT(state);
    ++*(int *)releases;
}

static ingot_status run_with(ingot_arena *arena, ingot_custom_operator flip, ingot_tensor *output)
{
    ingot_model_options options = {.operators = &flip, .operator_count = 1};
    ingot_model model;

    SUCCEEDS(ingot_model_open(arena, CUSTOM, &options, &model, &last_error));
    return ingot_run(start_session(arena, model), &input, 1, output, 1, NULL, &last_error);
}

static void a_missing_operator_is_named(ingot_arena *arena)
{
    ingot_model_options options = {.allow_missing_operators = 1};
    ingot_model model;
    ingot_session session;

    FAILS(ingot_model_open(arena, CUSTOM, NULL, &model, &last_error), INGOT_UNSUPPORTED);
    SUCCEEDS(ingot_model_open(arena, CUSTOM, &options, &model, &last_error));
    FAILS(ingot_session_create(arena, model, NULL, &session, &last_error), INGOT_UNSUPPORTED);
    EXPECT(strstr(last_error.message, "released.Flip"));
}

void check_custom_operators(ingot_arena *arena)
{
    size_t count;
    int releases = 0;
    ingot_custom_operator flip = *ingot_plugin_v1(&count);
    ingot_tensor output = {0};

    a_missing_operator_is_named(arena);
    flip.name = "Flip";
    flip.context = &releases;
    flip.release = count_release;
    SUCCEEDS(run_with(arena, flip, &output));
    EXPECT(NEAR(output.data, 1, 4));
    flip.run = refuse;
    FAILS(run_with(arena, flip, &output), INGOT_CUSTOM_ERROR);
    EXPECT(last_error.node == 1 && strstr(last_error.message, "not today"));
    SUCCEEDS(ingot_arena_reset(arena));
    EXPECT(releases == 2);
}
