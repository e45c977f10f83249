#include <string.h>

#include "tests/unit/formats/coreml/messages.h"

enum { HALF = 512 };

#define HALVES                                                                   \
    LAYER("2:'x' 3:'a' 3:'b'",                                                   \
          "500{10:'Halves' 20{1:1.5 1:2.5} 20{30:'raw'} 30{1:'gain' 2{10:2.0d}}" \
          "30{1:'mode' 2{20:'fast'}} 30{1:'count' 2{30:-3}}}")

static void assert_attributes(const ingot_custom_call *call)
{
    static const char *const names[] = {"weights.0", "weights.1", "gain", "mode", "count"};
    tensor_list expected = tensors_from_text(
        "f32[2] 1.5 2.5; u8[3] 114 97 119; f64[] 2; u8[4] 102 97 115 116; i64[] -3");

    ck_assert_uint_eq(call->attribute_count, COUNT_OF(names));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        ck_assert_str_eq(call->attributes[i].name, names[i]);
        assert_tensors_match(&call->attributes[i], &expected.items[i], 0);
    }
}

static ingot_status halves_shape(ingot_custom_call *call)
{
    assert_attributes(call);
    for (size_t i = 0; i < call->output_count; i++)
        call->outputs[i] = (ingot_tensor){.type = INGOT_F32, .rank = 1, .shape = {HALF}};
    return INGOT_OK;
}

static ingot_status halves_run(ingot_custom_call *call)
{
    for (size_t i = 0; i < call->output_count; i++)
        memcpy(call->outputs[i].buffer, (const float *)call->inputs[0].data + i * HALF,
               HALF * sizeof(float));
    return INGOT_OK;
}

#define SPLITTER(first, rest)                                                              \
    MODEL("1" FLOATS("x", "1:1024") "10" FLOATS(first, "1:512") "10" FLOATS("b", "1:512"), \
          "500{" HALVES rest "}")

/* As the last layer and before another, in old and exact shapes. */
static const char *const splitters[] = {SPLITTER("a", ""), SPLITTER("a", "5:1"),
                                        SPLITTER("c", COPY("a", "c")),
                                        SPLITTER("c", COPY("a", "c") "5:1")};

LOOP_TEST(a_custom_layer_gives_both_of_its_outputs, COUNT_OF(splitters))
{
    byte_string converted =
        converted_core_ml(splitters[_i], &(ingot_convert_options){.allow_custom = 1});
    ingot_custom_operator halves = {.name = "Halves", .shape = halves_shape, .run = halves_run};
    ingot_model_options options = {.operators = &halves, .operator_count = 1};
    ingot_arena *arena = ingot_arena_create(NULL);
    ingot_tensor x = tensor_from_text("f32[1024] random");
    ingot_tensor outputs[2] = {0};
    ingot_model model;
    ingot_session session;
    ingot_error error;

    ASSERT_FAILS(
        ingot_model_from_memory(arena, converted.data, converted.size, NULL, &model, &error), error,
        INGOT_UNSUPPORTED, "\"Halves\"");
    ASSERT_OK(
        ingot_model_from_memory(arena, converted.data, converted.size, &options, &model, &error),
        error);
    ASSERT_OK(ingot_session_create(arena, model, NULL, &session, &error), error);
    ASSERT_OK(ingot_run(session, &x, 1, outputs, 2, NULL, &error), error);
    for (size_t i = 0; i < 2; i++) {
        ck_assert(outputs[i].rank == 1 && outputs[i].shape[0] == HALF);
        ck_assert_mem_eq(outputs[i].data, (const float *)x.data + i * HALF, HALF * sizeof(float));
    }
    ingot_arena_destroy(arena);
}

TEST(without_leave_it_is_refused_by_its_class)
{
    ingot_error error;

    ASSERT_FAILS(try_core_ml(splitters[0], NULL, &error), error, INGOT_UNSUPPORTED,
                 "Halves (a custom layer");
}
