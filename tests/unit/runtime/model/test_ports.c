#include "tests/unit/support/models.h"

#define MODEL "input x f32[N,?,2]; input z f32[...]; a = Neg(x); b = Abs(z); output a; output b;"
#define INPUTS "f32[1,1,2] 1 2; f32[3] -1 2 -3"

static const float room[4];

static const struct {
    ingot_tensor input; /* in place of x */
    const char *words;
} bad_inputs[] = {
    {{.name = "q"}, "no input is named \"q\"; the model has \"x\", \"z\""},
    {{.type = INGOT_U8, .rank = 3, .shape = {1, 1, 2}},
     "input \"x\": expected f32[N,?,2], got u8[1,1,2]"},
    {{.type = 99, .rank = 3, .shape = {1, 1, 2}}, "got ?[1,1,2]"},
    {{.type = INGOT_F32, .rank = 1, .shape = {2}}, "expected f32[N,?,2], got f32[2]"},
    {{.type = INGOT_F32, .rank = 3, .shape = {1, 1, 3}}, "got f32[1,1,3]"},
    {{.name = "z", .type = INGOT_I64}, "input \"z\": expected f32[...], got i64[]"},
    {{.type = INGOT_F32, .rank = 9}, "rank 9, but the limit is 8"},
    {{.type = INGOT_F32, .rank = -1}, "rank -1"},
    {{.type = INGOT_F32, .rank = 3, .shape = {-1, 1, 2}}, "a negative size"},
    {{.type = INGOT_F32, .rank = 3, .shape = {INT64_MAX, 4, 2}}, "too many elements"},
    {{.type = INGOT_F32, .rank = 3, .shape = {1, 1, 2}, .data = room, .bytes = 4},
     "takes 8 bytes, got 4"},
    {{.type = INGOT_F32, .rank = 3, .shape = {1, 1, 2}, .bytes = 8}, "its data is NULL"},
    {{.type = INGOT_F32, .rank = 3, .shape = {1, 1, 2}, .data = (const char *)room + 1, .bytes = 8},
     "alignment of 4"},
    {{.name = "z", .type = INGOT_F32, .data = room, .bytes = 4}, "input \"z\": given twice"},
};

static void assert_runs(ingot_session session, ingot_tensor *outputs)
{
    tensor_list inputs = tensors_from_text(INPUTS);
    tensor_list expected = tensors_from_text("f32[1,1,2] -1 -2; f32[3] 1 2 3");
    ingot_error error;

    ASSERT_OK(ingot_run(session, inputs.items, 2, outputs, 2, NULL, &error), error);
    assert_tensors_match(&outputs[0], &expected.items[0], 0);
    assert_tensors_match(&outputs[1], &expected.items[1], 0);
}

LOOP_TEST(a_bad_input_is_named_and_the_session_goes_on, COUNT_OF(bad_inputs))
{
    test_model opened = open_test_model(converted_from_text(MODEL, NULL), NULL);
    tensor_list inputs = tensors_from_text(INPUTS);
    ingot_tensor outputs[2] = {0};
    ingot_error error;

    assert_runs(opened.session, outputs);
    inputs.items[0] = bad_inputs[_i].input;
    ASSERT_FAILS(ingot_run(opened.session, inputs.items, 2, NULL, 0, NULL, &error), error,
                 INGOT_BAD_INPUT, bad_inputs[_i].words);
    ck_assert_int_eq(ingot_run(opened.session, inputs.items, 2, NULL, 0, NULL, NULL),
                     INGOT_BAD_INPUT);
    assert_runs(opened.session, outputs);
    ingot_arena_destroy(opened.arena);
}

TEST(too_few_and_too_many_tensors_are_refused)
{
    test_model opened = open_test_model(converted_from_text(MODEL, NULL), NULL);
    ingot_session session = opened.session;
    tensor_list inputs = tensors_from_text(INPUTS);
    ingot_tensor outputs[3] = {0};
    ingot_error error;

    ASSERT_FAILS(ingot_run(session, inputs.items, 1, NULL, 0, NULL, &error), error, INGOT_BAD_INPUT,
                 "input \"z\" is missing");
    ASSERT_FAILS(ingot_run(session, inputs.items, 3, NULL, 0, NULL, &error), error, INGOT_BAD_INPUT,
                 "too many inputs");
    ASSERT_FAILS(ingot_run(session, NULL, 2, NULL, 0, NULL, &error), error, INGOT_BAD_ARGUMENT,
                 "the inputs are NULL");
    ASSERT_FAILS(ingot_run(session, inputs.items, 2, NULL, 1, NULL, &error), error,
                 INGOT_BAD_ARGUMENT, "the outputs are NULL");
    ASSERT_FAILS(ingot_run(session, inputs.items, 2, outputs, 3, NULL, &error), error,
                 INGOT_BAD_INPUT, "too many outputs; the model has \"a\", \"b\"");
    outputs[0].name = "x";
    ASSERT_FAILS(ingot_run(session, inputs.items, 2, outputs, 1, NULL, &error), error,
                 INGOT_BAD_INPUT, "no output is named \"x\"");
    ingot_arena_destroy(opened.arena);
}

TEST(tensors_are_matched_by_name_in_any_order)
{
    test_model opened = open_test_model(converted_from_text(MODEL, NULL), NULL);
    tensor_list inputs = tensors_from_text("f32[] -4; f32[1,1,2] 1 2");
    ingot_tensor expected = tensor_from_text("f32[] 4");
    ingot_tensor output = {.name = "b"};
    ingot_error error;

    inputs.items[0].name = "z";
    inputs.items[1].name = "x";
    ASSERT_OK(ingot_run(opened.session, inputs.items, 2, &output, 1, NULL, &error), error);
    assert_tensors_match(&output, &expected, 0);
    ingot_arena_destroy(opened.arena);
}

TEST(a_short_buffer_is_left_alone_and_told_the_size)
{
    test_model opened = open_test_model(converted_from_text(MODEL, NULL), NULL);
    tensor_list inputs = tensors_from_text(INPUTS);
    float buffer[2] = {0};
    ingot_tensor outputs[2] = {{.buffer = buffer, .capacity = sizeof buffer - 1}};
    ingot_error error;

    ASSERT_FAILS(ingot_run(opened.session, inputs.items, 2, outputs, 2, NULL, &error), error,
                 INGOT_SHORT_BUFFER,
                 "output \"a\": f32[1,1,2] takes 8 bytes, but its buffer has 7");
    ck_assert_uint_eq(error.needed_bytes, 8);
    ck_assert_uint_eq(outputs[0].bytes, 8);
    ck_assert_uint_eq(outputs[1].bytes, 12);
    ck_assert(buffer[0] == 0);
    outputs[0].capacity = sizeof buffer;
    assert_runs(opened.session, outputs);
    ck_assert_ptr_eq(outputs[0].data, buffer);
    ingot_arena_destroy(opened.arena);
}

TEST(the_workspace_is_refused_as_an_input_and_as_a_buffer)
{
    test_model opened = open_test_model(converted_from_text(MODEL, NULL), NULL);
    tensor_list inputs = tensors_from_text(INPUTS);
    ingot_tensor outputs[2] = {0};
    ingot_error error;

    assert_runs(opened.session, outputs);
    ASSERT_FAILS(ingot_run(opened.session, outputs, 2, NULL, 0, NULL, &error), error,
                 INGOT_BAD_INPUT, "input \"x\": its data lies in the session's workspace");
    outputs[0].buffer = (void *)outputs[1].data;
    outputs[0].capacity = outputs[1].bytes;
    ASSERT_FAILS(ingot_run(opened.session, inputs.items, 2, outputs, 1, NULL, &error), error,
                 INGOT_BAD_ARGUMENT, "output \"a\": its buffer lies in the session's workspace");
    ingot_arena_destroy(opened.arena);
}
