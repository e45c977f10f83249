#include "tests/unit/support/models.h"

#define SUM "input x f32[N]; input past f32[N]; present = Add(past,x); output present f32[N];"
#define CACHE(before, after)                                                           \
    "input x f32[B,1]; input past f32[B," before "]; present = Concat(past,x) axis=1;" \
    "output present f32[B," after "];"

static const ingot_convert_options tied = {
    .states = &(ingot_state_link){.output = "present", .input = "past"}, .state_count = 1};

static test_model open_tied(const char *model)
{
    return open_test_model(converted_from_text(model, &tied), NULL);
}

static ingot_status try_step(test_model opened, const char *inputs, ingot_tensor *output,
                             ingot_error *error)
{
    tensor_list given = tensors_from_text(inputs);

    return ingot_run(opened.session, given.items, given.count, output, 1, NULL, error);
}

static void assert_step_gives(test_model opened, const char *inputs, const char *result)
{
    ingot_tensor expected = tensor_from_text(result);
    ingot_tensor output = {0};
    ingot_error error;

    ASSERT_OK(try_step(opened, inputs, &output, &error), error);
    assert_tensors_match(&output, &expected, 0);
}

TEST(a_state_starts_as_zeros_and_can_be_given_or_reset)
{
    test_model opened = open_tied(SUM);

    assert_step_gives(opened, "f32[2] 1 2", "f32[2] 1 2");
    assert_step_gives(opened, "f32[2] 1 2", "f32[2] 2 4");
    assert_step_gives(opened, "f32[2] 1 2; f32[2] 10 20", "f32[2] 11 22");
    assert_step_gives(opened, "f32[2] 1 2", "f32[2] 12 24");
    ck_assert_int_eq(ingot_session_reset_state(opened.session, NULL), INGOT_OK);
    assert_step_gives(opened, "f32[3] 1 2 3", "f32[3] 1 2 3");
    ingot_arena_reset(opened.arena);
    ck_assert_int_eq(ingot_session_reset_state(opened.session, NULL), INGOT_STALE);
    ingot_arena_destroy(opened.arena);
}

static const char *const caches[] = {CACHE("P", "T"), CACHE("?", "?"), CACHE("P", "P")};

LOOP_TEST(a_cache_starts_empty_and_grows, COUNT_OF(caches))
{
    test_model opened = open_tied(caches[_i]);

    assert_step_gives(opened, "f32[2,1] 1 2", "f32[2,1] 1 2");
    assert_step_gives(opened, "f32[2,1] 3 4", "f32[2,2] 1 3 2 4");
    assert_step_gives(opened, "f32[2,1] 5 6", "f32[2,3] 1 3 5 2 4 6");
    ingot_arena_destroy(opened.arena);
}

TEST(a_failed_run_leaves_the_state_as_it_was)
{
    test_model opened = open_tied("input x f32[N]; input past f32[1]; present = Add(past,x);"
                                  "output present;");
    ingot_error error;

    assert_step_gives(opened, "f32[1] 1", "f32[1] 1");
    ASSERT_FAILS(try_step(opened, "f32[2] 5 5; f32[1] 9", &(ingot_tensor){0}, &error), error,
                 INGOT_BAD_INPUT, "state \"past\": expected f32[1], got f32[2]");
    assert_step_gives(opened, "f32[1] 1", "f32[1] 2");
    ingot_arena_destroy(opened.arena);
}

LOOP_TEST(the_plan_foretells_the_arena_s_bytes, 2)
{
    test_model opened = open_tied(_i ? caches[0] : SUM);
    ingot_tensor x = tensor_from_text(_i ? "f32[9,1] random" : "f32[99] random");
    ingot_plan plan;
    ingot_error error;

    for (int run = 0; run < 30; run++) {
        ASSERT_OK(ingot_session_plan(opened.session, &x, 1, NULL, 0, &plan, &error), error);
        ASSERT_OK(ingot_run(opened.session, &x, 1, NULL, 0, NULL, &error), error);
        ck_assert_uint_eq(ingot_arena_used(opened.arena), plan.arena_bytes);
    }
    ingot_arena_destroy(opened.arena);
}
