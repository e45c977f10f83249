/* A later release can give a meaning only to fields that this one refuses to ignore. */
#include "tests/unit/support/models.h"

#define MODEL "input x f32[1]; y = Neg(x); output y;"

static ingot_error error;

static void assert_refused(ingot_status status)
{
    ASSERT_FAILS(status, error, INGOT_BAD_ARGUMENT, "fields are not zero");
}

static ingot_status open_with(ingot_model_options options)
{
    byte_string file = converted_from_text(MODEL, NULL);
    ingot_arena *arena = ingot_arena_create(NULL);
    ingot_model model;
    ingot_status status =
        ingot_model_from_memory(arena, file.data, file.size, &options, &model, &error);

    ingot_arena_destroy(arena);
    return status;
}

TEST(a_model_is_not_opened_with_a_spare_field_set)
{
    ASSERT_OK(open_with((ingot_model_options){0}), error);
    assert_refused(open_with((ingot_model_options){.unused = 1}));
    assert_refused(open_with((ingot_model_options){.reserved = {[3] = 1}}));
}

static ingot_status never_called(ingot_custom_call *call)
{
    (void)call;
    return INGOT_CUSTOM_ERROR;
}

TEST(a_custom_operator_is_not_taken_with_a_spare_field_set)
{
    ingot_custom_operator custom = {.name = "Spare", .shape = never_called, .run = never_called};
    ingot_model_options options = {.operators = &custom, .operator_count = 1};

    ASSERT_OK(open_with(options), error);
    custom.reserved[0] = 1;
    assert_refused(open_with(options));
}

/* The loop sets `unused`, and then `reserved`. */
LOOP_TEST(no_call_on_a_session_ignores_a_spare_field, 2)
{
    test_model opened = open_test_model(converted_from_text(MODEL, NULL), NULL);
    uint32_t unused = _i == 0;
    uint64_t reserved = (uint64_t)_i << 63;
    ingot_session_options creating = {.unused = unused, .reserved = {reserved}};
    ingot_embed_options embedding = {.unused = unused, .reserved = {reserved}};
    ingot_tokenize_options tokenizing = {.unused = unused, .reserved = {reserved}};
    ingot_session session;

    assert_refused(ingot_session_create(opened.arena, opened.model, &creating, &session, &error));
    assert_refused(ingot_embed(opened.session, NULL, 0, NULL, 0, NULL, &embedding, &error));
    assert_refused(
        ingot_tokenize(opened.session, (ingot_text){0}, NULL, 0, NULL, &tokenizing, &error));
    assert_refused(
        ingot_run(opened.session, NULL, 0, NULL, 0, &(ingot_run_options){.reserved = {1}}, &error));
    ingot_arena_destroy(opened.arena);
}
