#include "tests/unit/support/models.h"

/* Tensors that all have one name; or for "-", one with no type. */
static tensor_list elements_of(const char *name, const char *text)
{
    tensor_list list = *text == '-' ? (tensor_list){.count = 1} : tensors_from_text(text);

    for (size_t i = 0; i < list.count; i++)
        list.items[i].name = name;
    return list;
}

#define PASS_ON " y = Identity(x); output y;"
#define APPEND "input x sequence f32[N]; weight w f32[1] 9; y = SequenceInsert(x,w); output y;"

static const struct {
    const char *model;
    const char *given;
    const char *elements;
    int64_t length;
} cases[] = {
    {APPEND, "f32[2] 1 2; f32[0]", "f32[2] 1 2; f32[0]; f32[1] 9", 3},
    {APPEND, "-", "f32[1] 9", 1},
    {"input x sequence i4[N];" PASS_ON, "i4[3] 1 -2 3; i4[1] 7", "i4[3] 1 -2 3; i4[1] 7", 2},
    {"input x optional f32[2];" PASS_ON, "f32[2] 1 2", "f32[2] 1 2", 1},
    {"input x optional f32[2];" PASS_ON, "", "", -1},
    {"input x optional f32[2];" PASS_ON, "-", "", -1},
    {"input x optional sequence f32[2];" PASS_ON, "", "", -1},
    {"input x optional sequence f32[2];" PASS_ON, "-", "", 0},
    {"y = Optional() type=<sequence f32[2]>; output y;", "", "", -1},
    {"input x sequence i64[N]; y = SequenceMap(x) body=(input e; m = Neg(e); output m;); output y;",
     "i64[1] 1; i64[2] 2 3", "i64[1] -1; i64[2] -2 -3", 2},
};

LOOP_TEST(a_container_s_length_comes_first_and_then_its_elements, COUNT_OF(cases))
{
    test_model opened = open_test_model(converted_from_text(cases[_i].model, NULL), NULL);
    tensor_list inputs = elements_of("x", cases[_i].given);
    tensor_list expected = tensors_from_text(cases[_i].elements);
    ingot_tensor outputs[MOST_TENSORS] = {0};
    ingot_error error;

    ASSERT_OK(ingot_run(opened.session, inputs.items, inputs.count, outputs, 1, NULL, &error),
              error);
    ck_assert_int_eq(outputs->sequence_length, cases[_i].length);
    for (size_t i = 0; i <= expected.count; i++)
        outputs[i].name = "y";
    ASSERT_OK(ingot_session_outputs(opened.session, outputs, expected.count + 1, &error), error);
    for (size_t i = 0; i < expected.count; i++)
        assert_tensors_match(&outputs[i], &expected.items[i], 0);
    ck_assert_uint_eq(outputs[expected.count].type, INGOT_NO_TYPE);
    ck_assert_ptr_null(outputs[expected.count].data);
    ingot_arena_destroy(opened.arena);
}

TEST(outputs_can_be_had_again_after_a_short_buffer_but_not_after_a_failure)
{
    test_model opened = open_test_model(converted_from_text(APPEND, NULL), NULL);
    tensor_list good = elements_of("x", "f32[2] 1 2");
    tensor_list mixed = elements_of("x", "f32[2] 1 2; i32[1] 3");
    float room[2];
    ingot_tensor y = {.buffer = room, .capacity = sizeof *room};
    ingot_error error;

    ASSERT_FAILS(ingot_run(opened.session, good.items, 1, &y, 1, NULL, &error), error,
                 INGOT_SHORT_BUFFER, "takes 8 bytes");
    y.capacity = sizeof room;
    ASSERT_OK(ingot_session_outputs(opened.session, &y, 1, &error), error);
    assert_tensors_match(&y, good.items, 0);
    ASSERT_FAILS(ingot_run(opened.session, mixed.items, 2, &y, 1, NULL, &error), error,
                 INGOT_BAD_INPUT, "expected f32[N], got i32[1]");
    ASSERT_FAILS(ingot_session_outputs(opened.session, &y, 1, &error), error, INGOT_BAD_ARGUMENT,
                 "computed no outputs");
    ingot_arena_destroy(opened.arena);
}
