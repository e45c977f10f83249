#include <string.h>

#include "tests/unit/support/counting_allocator.h"
#include "tests/unit/support/process.h"
#include "tests/unit/support/samples.h"

enum { LENGTH = 512, STATE_BYTES = 24 };

#define TWO_HEADS                                                               \
    "input x f32[N]; weight w f32[1] 3; p,q = my.domain.Heads(x,,w) shift=0.5;" \
    "n = Neg(p); y = Mul(n,q); output y; output q;"

static const ingot_convert_options allow_custom = {.allow_custom = 1};

static bool is_aligned(const void *pointer)
{
    return pointer && (uintptr_t)pointer % INGOT_ALIGNMENT == 0;
}

static ingot_status heads_shape(ingot_custom_call *call)
{
    ck_assert_str_eq(call->node_name, "p");
    ck_assert(call->input_count == 3 && call->output_count == 2);
    ck_assert(call->inputs[1].type == INGOT_NO_TYPE && *(const float *)call->inputs[2].data == 3);
    call->outputs[0] = call->outputs[1] = call->inputs[0];
    call->scratch_bytes = call->inputs[0].bytes;
    return INGOT_OK;
}

/* p = w * (x reversed), and q = x + shift + the number of earlier runs. Its order of writing shows
 * any overlap among the input, the outputs and the scratch. */
static ingot_status heads_run(ingot_custom_call *call)
{
    size_t count = (size_t)call->inputs[0].shape[0];
    const float *x = call->inputs[0].data;
    float *p = call->outputs[0].buffer;
    float *q = call->outputs[1].buffer;
    float *reversed = call->scratch;
    int *runs = call->state;

    ck_assert(is_aligned(p) && is_aligned(q) && is_aligned(reversed) && is_aligned(runs));
    ck_assert_uint_eq(call->scratch_bytes, count * sizeof(float));
    for (size_t i = 0; i < count; i++)
        reversed[i] = x[count - 1 - i];
    memset(p, 0xff, call->outputs[0].capacity);
    for (size_t i = 0; i < count; i++)
        q[i] = x[i] + *(const float *)call->attributes[0].data + (float)*runs;
    for (size_t i = 0; i < count; i++)
        p[i] = reversed[i] * *(const float *)call->inputs[2].data;
    ++*runs;
    return INGOT_OK;
}

typedef struct {
    int states;
    int runs;
} released;

static void heads_release(void *context, void *state)
{
    released *total = context;

    total->states++;
    total->runs += *(int *)state;
}

static ingot_custom_operator heads(released *total)
{
    return (ingot_custom_operator){.name = "my.domain.Heads",
                                   .context = total,
                                   .state_bytes = STATE_BYTES,
                                   .shape = heads_shape,
                                   .run = heads_run,
                                   .release = heads_release};
}

static ingot_status open_with(ingot_arena *arena, const char *text,
                              ingot_custom_operator definition, ingot_model *model,
                              ingot_error *error)
{
    byte_string converted = converted_from_text(text, &allow_custom);
    ingot_model_options options = {.operators = &definition, .operator_count = 1};

    return ingot_model_from_memory(arena, converted.data, converted.size, &options, model, error);
}

static void assert_heads_run(ingot_session session, int length, int earlier_runs)
{
    ingot_tensor input = tensor_from_text(test_format("f32[%d] random", length));
    const float *x = input.data;
    ingot_tensor outputs[2] = {0};
    ingot_error error;

    ASSERT_OK(ingot_run(session, &input, 1, outputs, 2, NULL, &error), error);
    ck_assert(outputs[0].bytes == input.bytes && outputs[1].bytes == input.bytes);
    for (int i = 0; i < length; i++) {
        float q = x[i] + 0.5f + (float)earlier_runs;
        REQUIRE(((const float *)outputs[1].data)[i] == q);
        REQUIRE(((const float *)outputs[0].data)[i] == -(x[length - 1 - i] * 3) * q);
    }
}

TEST(a_layer_with_two_outputs_feeds_both_downstream_and_keeps_state_per_session)
{
    allocation_counts counts = {0};
    ingot_arena *arena = counted_arena(&counts);
    released total = {0};
    ingot_model model;
    ingot_session sessions[3]; /* the last is never used */
    ingot_error error;

    ASSERT_OK(open_with(arena, TWO_HEADS, heads(&total), &model, &error), error);
    for (int i = 0; i < 3; i++)
        ASSERT_OK(ingot_session_create(arena, model, &(ingot_session_options){.threads = 1 + i},
                                       &sessions[i], &error),
                  error);
    assert_heads_run(sessions[0], LENGTH, 0);
    assert_heads_run(sessions[0], LENGTH, 1);
    assert_heads_run(sessions[1], 3, 0);
    assert_heads_run(sessions[1], LENGTH + 1, 1);
    assert_heads_run(sessions[0], 1, 2);
    ck_assert_int_eq(total.states, 0);
    ingot_arena_reset(arena);
    ck_assert(total.states == 3 && total.runs == 5);
    ingot_arena_destroy(arena);
    ck_assert(total.states == 3 && counts.live_bytes == 0);
}

TEST(a_session_that_fails_halfway_releases_its_state)
{
    ingot_arena *arena = ingot_arena_create(NULL);
    released total = {0};
    ingot_model model;
    ingot_session session;
    ingot_error error;

    ASSERT_OK(open_with(arena, TWO_HEADS, heads(&total), &model, &error), error);
    ASSERT_OK(ingot_session_create(arena, model, NULL, &session, &error), error);

    /* Room for all but the threads, which come last. */
    ingot_arena_options tight = {.max_bytes = ingot_arena_used(arena)};
    ingot_arena_destroy(arena);
    total = (released){0};
    arena = ingot_arena_create(&tight);
    ASSERT_OK(open_with(arena, TWO_HEADS, heads(&total), &model, &error), error);
    ASSERT_FAILS(ingot_session_create(arena, model, &(ingot_session_options){.threads = 2},
                                      &session, &error),
                 error, INGOT_NO_MEMORY, "out of memory");
    ck_assert_int_eq(total.states, 1);
    ingot_arena_destroy(arena);
    ck_assert_int_eq(total.states, 1);
}

TEST(an_operator_serves_only_the_model_that_it_was_given_to)
{
    byte_string converted = converted_from_text(TWO_HEADS, &allow_custom);
    ingot_arena *arena = ingot_arena_create(NULL);
    released total = {0};
    ingot_custom_operator definition = heads(&total);
    ingot_model model;
    ingot_error error;

    definition.name = "Heads";
    ASSERT_OK(open_with(arena, TWO_HEADS, definition, &model, &error), error);
    ASSERT_FAILS(
        ingot_model_from_memory(arena, converted.data, converted.size, NULL, &model, &error), error,
        INGOT_UNSUPPORTED, "\"my.domain.Heads\"");
    definition.name = "other.Heads";
    ASSERT_FAILS(open_with(arena, TWO_HEADS, definition, &model, &error), error, INGOT_UNSUPPORTED,
                 "\"my.domain.Heads\"");
    definition.run = NULL;
    ASSERT_FAILS(open_with(arena, TWO_HEADS, definition, &model, &error), error, INGOT_BAD_ARGUMENT,
                 "a run callback");
    ingot_arena_destroy(arena);
}

TEST(every_missing_operator_is_named_once)
{
    const char *words = "not supplied: \"d.One\" \"d.Two\"";
    byte_string converted = converted_from_text(
        "input x f32[1]; a = d.One(x); b = d.One(a); y = d.Two(b); output y;", &allow_custom);
    ingot_model_options describing = {.allow_missing_operators = 1};
    ingot_arena *arena = ingot_arena_create(NULL);
    ingot_model model;
    ingot_session session;
    ingot_error error;

    ASSERT_FAILS(
        ingot_model_from_memory(arena, converted.data, converted.size, NULL, &model, &error), error,
        INGOT_UNSUPPORTED, words);
    ASSERT_OK(
        ingot_model_from_memory(arena, converted.data, converted.size, &describing, &model, &error),
        error);
    ASSERT_FAILS(ingot_session_create(arena, model, NULL, &session, &error), error,
                 INGOT_UNSUPPORTED, words);
    ingot_arena_destroy(arena);
}

/* Runs a model that has no inputs or one of f32[2], and no other custom operator. */
static ingot_status try_operator(const char *text, ingot_custom_operator definition,
                                 ingot_error *error)
{
    ingot_arena *arena = ingot_arena_create(&(ingot_arena_options){.max_bytes = 1 << 20});
    ingot_tensor input = tensor_from_text("f32[2] 1 2");
    ingot_model model;
    ingot_session session;

    ASSERT_OK(open_with(arena, text, definition, &model, error), *error);
    ASSERT_OK(
        ingot_session_create(arena, model, &(ingot_session_options){.threads = 2}, &session, error),
        *error);

    ingot_status status =
        ingot_run(session, &input, strstr(text, "input") != NULL, NULL, 0, NULL, error);
    ingot_arena_destroy(arena);
    return status;
}

static ingot_status scalar_shape(ingot_custom_call *call)
{
    call->outputs[0].type = INGOT_F32;
    return INGOT_OK;
}

static ingot_status check_attributes(ingot_custom_call *call)
{
    static const char *const names[] = {"i", "f", "is", "fs", "s", "t", "bytes", "empty"};
    tensor_list expected = tensors_from_text("i64[] -7; f32[] 0.5; i64[2] 1 2; f32[2] 1.5 2.5; "
                                             "u8[2] 104 105; f32[2,1] 3 4; u8[2] 9 0; u8[0]");

    ck_assert_uint_eq(call->attribute_count, expected.count);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        ck_assert_str_eq(call->attributes[i].name, names[i]);
        assert_tensors_match(&call->attributes[i], &expected.items[i], 0);
    }
    ck_assert_str_eq(call->attributes[4].data, "hi");
    ck_assert(!call->state && !call->scratch && !call->input_count);
    ++*(int *)call->context;
    return INGOT_OK;
}

TEST(attributes_of_every_kind_arrive_by_name_and_a_node_without_inputs_is_not_folded)
{
    const char *text = "y = d.Op() i=-7 f=0.5 is=[1,2] fs=[1.5,2.5] s='hi' t={f32[2,1] 3 4} "
                       "bytes={u8[2] 9 0} empty=''; output y;";
    int runs = 0;
    ingot_error error;

    ASSERT_OK(try_operator(text,
                           (ingot_custom_operator){.name = "Op",
                                                   .context = &runs,
                                                   .shape = scalar_shape,
                                                   .run = check_attributes},
                           &error),
              error);
    ck_assert_int_eq(runs, 1);
}

typedef struct {
    ingot_tensor output;
    size_t scratch_bytes;
    const char *failure;
    ingot_status answer;
    ingot_status status;
    const char *words;
} misdeed;

static const misdeed misdeeds[] = {
    {.answer = INGOT_BAD_INPUT,
     .failure = "too odd",
     .status = INGOT_CUSTOM_ERROR,
     .words = "\"c\" (d.Op): its shape callback failed: too odd"},
    {.answer = INGOT_DATA_DEPENDENT, .status = INGOT_CUSTOM_ERROR, .words = "depend on the data"},
    {.answer = -5, .status = INGOT_CUSTOM_ERROR, .words = "unknown status"},
    {.status = INGOT_CUSTOM_ERROR, .words = "invalid type 0"},
    {{.type = 99}, .status = INGOT_CUSTOM_ERROR, .words = "invalid type 99"},
    {{.type = INGOT_F32, .rank = 9}, .status = INGOT_CUSTOM_ERROR, .words = "rank 9"},
    {{.type = INGOT_F32, .rank = -1}, .status = INGOT_CUSTOM_ERROR, .words = "rank -1"},
    {{.type = INGOT_F32, .rank = 1, .shape = {-1}},
     .status = INGOT_CUSTOM_ERROR,
     .words = "invalid shape"},
    {{.type = INGOT_F32, .rank = 2, .shape = {INT64_MAX, 9}},
     .status = INGOT_CUSTOM_ERROR,
     .words = "invalid shape"},
    {{.type = INGOT_F32, .rank = 1, .shape = {1 << 24}},
     .status = INGOT_NO_MEMORY,
     .words = "limit"},
    {{.type = INGOT_F32}, .scratch_bytes = SIZE_MAX, .status = INGOT_NO_MEMORY, .words = "(d.Op)"},
    {{.type = INGOT_F32},
     .scratch_bytes = SIZE_MAX / 2 + 1,
     .status = INGOT_NO_MEMORY,
     .words = "(d.Op)"},
    {{.type = INGOT_F32},
     .status = INGOT_CUSTOM_ERROR,
     .words = "its run callback failed: no luck"},
};

static ingot_status misshape(ingot_custom_call *call)
{
    const misdeed *deed = call->context;

    call->outputs[0] = deed->output;
    call->scratch_bytes = deed->scratch_bytes;
    call->failure = deed->failure;
    call->outputs = NULL;
    return deed->answer;
}

static ingot_status fail_to_run(ingot_custom_call *call)
{
    call->failure = "no luck";
    return INGOT_UNSUPPORTED;
}

LOOP_TEST(a_callback_that_fails_or_gives_nonsense_gets_an_error, COUNT_OF(misdeeds))
{
    misdeed deed = misdeeds[_i];
    ingot_custom_operator definition = {
        .name = "Op", .context = &deed, .shape = misshape, .run = fail_to_run};
    ingot_error error;

    ASSERT_FAILS(
        try_operator("input x f32[2]; c = d.Op(x); y = Neg(c); output y;", definition, &error),
        error, deed.status, deed.words);
}

TEST(an_output_that_is_not_what_the_converter_assumed_is_refused)
{
    ingot_arena *arena = ingot_arena_create(NULL);
    probe silent = {0};
    ingot_model model = open_probed(
        arena, "input x f32[2]; declare t i64[2]; t = test.Probe(x); y = Neg(t); output y;",
        &silent);
    ingot_tensor x = tensor_from_text("f32[2] 1 2");
    ingot_session session;
    ingot_error error;

    ASSERT_OK(ingot_session_create(arena, model, NULL, &session, &error), error);
    ASSERT_FAILS(ingot_run(session, &x, 1, NULL, 0, NULL, &error), error, INGOT_CUSTOM_ERROR,
                 "as f32[2], but the model was converted for i64 of rank 1");
    ingot_arena_destroy(arena);
}
