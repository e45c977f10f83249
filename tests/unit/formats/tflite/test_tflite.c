#include <string.h>

#include "tests/unit/formats/tflite/tables.h"
#include "tests/unit/tools/cli/program.h"

/* clang-format off */
#define X_AND_Y TENSOR("x", "2", "") TENSOR("y", "2", "")
#define ONE_OPERATOR(code, tensors, inputs, options) \
    TFLITE(code, SUBGRAPH(tensors, "0", "1", OPERATOR_WITH(0, inputs, "1", options)), WORDS("1 2"))
#define NEGATION(tensors) ONE_OPERATOR(CODE(59), tensors, "0", "")
#define WITH_X(more) NEGATION(TENSOR("x", "2", more) TENSOR("y", "2", ""))

/* A composite whose subgraph calls subgraph `next` twice. */
#define CALLS(next) \
    SUBGRAPH(X_AND_Y, "0", "1", OPERATOR_WITH(0, "0", "1", LATER_OPTIONS(21, "1:" #next)) \
                                OPERATOR_WITH(0, "1", "1", LATER_OPTIONS(21, "1:" #next)))

#define CALLS_NEXT CALLS(%d)

/* A convolution with a bias and ReLU on a free batch, a reshape, and a dense layer. */
#define LAYERS(new_shape) \
    TFLITE(CODE(3) CODE(22) CODE(9), \
           SUBGRAPH(TENSOR("x", "1 1 1 2", "7:(-1 1 1 2)") TENSOR("w", "2 1 1 2", "2:1") \
                    TENSOR("b", "2", "2:2") TENSOR("c", "1 1 1 2", "") TENSOR("r", "1 2", "") \
                    TENSOR("v", "2 2", "2:1") TENSOR("y", "1 2", ""), "0", "6", \
                    OPERATOR_WITH(0, "0 1 2", "3", OPTIONS(1, "1:1 2:1 3:1")) \
                    OPERATOR(1, "3", "4", "0:(" new_shape ")") \
                    OPERATOR_WITH(2, "4 5 2", "6", OPTIONS(8, "0:1"))), \
           WORDS("1f 2f 3f -4f") WORDS("0.5f 1f"))

/* x.reshape(x.shape[0], 6), as Keras spells it. */
#define COMPUTED_RESHAPE \
    TFLITE(CODE(77) CODE(45) CODE(83) CODE(22), \
           SUBGRAPH(TENSOR("x", "1 2 3", "7:(-1 2 3)") TENSOR("s", "3", "1:2") \
                    TENSOR("zero", "1", "1:2 2:1") TENSOR("one", "1", "1:2 2:2") TENSOR("n", "", "1:2") \
                    TENSOR("six", "", "1:2 2:3") TENSOR("p", "2", "1:2") TENSOR("y", "1 6", ""), "0", "7", \
                    OPERATOR(0, "0", "1", "") OPERATOR_WITH(1, "1 2 3 3", "4", OPTIONS(32, "4:1")) \
                    OPERATOR(2, "4 5", "6", "") OPERATOR(3, "0 6", "7", "")), \
           WORDS("0") WORDS("1") WORDS("6"))

/* A variable that starts from [1, 2], and adds up the inputs. */
#define VARIABLE_TENSORS TENSOR("h", "", "1:13") TENSOR("x", "2", "") TENSOR("v", "2", "") TENSOR("y", "2", "")
#define RUNNING_SUM \
    TFLITE(CODE(129) CODE(142) CODE(143) CODE(0) CODE(144), \
           SUBGRAPH(VARIABLE_TENSORS, "1", "3", \
                    OPERATOR_WITH(0, "", "", OPTIONS(103, "0:1")) \
                    OPERATOR_WITH(1, "", "0", OPTIONS(111, "1:'sum'")) OPERATOR(2, "0", "2", "") \
                    OPERATOR(3, "1 2", "3", "") OPERATOR(4, "0 3", "", "")) \
           SUBGRAPH(TENSOR("h", "", "1:13") TENSOR("first", "2", "2:1"), "", "", \
                    OPERATOR_WITH(1, "", "0", OPTIONS(111, "1:'sum'")) OPERATOR(4, "0 1", "", "")), \
           WORDS("1f 2f"))

#define STRANGERS \
    TFLITE("{0:59}" CODE(131) "{0:32 1:'Mine'}" CODE(999), \
           SUBGRAPH(X_AND_Y TENSOR("z", "2", ""), "0", "2", \
                    OPERATOR(0, "0", "1", "") OPERATOR(1, "1", "2", "") OPERATOR(2, "2", "2", "") \
                    OPERATOR(3, "2", "2", "")), "")

static const struct {
    const char *model;
    ingot_status status;
    const char *words;
} refusals[] = {
    {"{0:4}", INGOT_UNSUPPORTED, "version 4"},
    {"{0:3}", INGOT_BAD_MODEL, "no subgraph"},
    {TFLITE("", SUBGRAPH(X_AND_Y, "0", "", ""), ""), INGOT_BAD_MODEL, "no outputs"},
    {STRANGERS, INGOT_UNSUPPORTED, "unsupported operators: RFFT2D, Mine, built-in 999"},
    {ONE_OPERATOR("", X_AND_Y, "0", ""), INGOT_BAD_MODEL, "operator 0: it refers to operator code 0"},
    {ONE_OPERATOR(CODE(59), X_AND_Y, "2", ""), INGOT_BAD_MODEL, "tensor 2 of 2"},
    {ONE_OPERATOR(CODE(59), X_AND_Y, "1", ""), INGOT_BAD_MODEL, "\"y\" has no data"},
    {ONE_OPERATOR(CODE(0), X_AND_Y, "0 -1", ""), INGOT_BAD_MODEL, "ADD \"y\": input 1 is missing"},
    {ONE_OPERATOR(CODE(0), X_AND_Y, "0 0", OPTIONS(11, "0:5")), INGOT_UNSUPPORTED, "fused activation 5"},
    {ONE_OPERATOR(CODE(3), X_AND_Y, "0 0", ""), INGOT_BAD_MODEL, "an input of rank 4, got f32[2]"},
    {ONE_OPERATOR(CODE(17), X_AND_Y, "0", ""), INGOT_BAD_MODEL, "a stride of 0"},
    {ONE_OPERATOR(CODE(118), X_AND_Y, "0", ""), INGOT_BAD_MODEL, "cannot call subgraph 0"},
    {ONE_OPERATOR(CODE(143), X_AND_Y, "0", ""), INGOT_UNSUPPORTED, "its variable must be known"},
    {ONE_OPERATOR(CODE(0), X_AND_Y TENSOR("c", "3", "2:1"), "0 2", ""), INGOT_BAD_MODEL, "tensor \"c\": "},
    {ONE_OPERATOR(CODE(124), X_AND_Y TENSOR("c", "2", "2:1 6:{0:(0) 2:[{0:1 3:{0:(0 2)} 5:{0:(0 2)}}]}"), "2", ""),
     INGOT_BAD_MODEL, "its sparse indices do not fit f32[2]"},
    {WITH_X("2:2"), INGOT_BAD_MODEL, "tensor \"x\": it refers to buffer 2 of 2"},
    {WITH_X("1:5"), INGOT_UNSUPPORTED, "tensor \"x\" holds strings"},
    {WITH_X("1:2"), INGOT_BAD_MODEL, "\"y\" is declared as f32"},
    {WITH_X("1:9 4:{2:(1f) 3:<128>}"), INGOT_BAD_MODEL, "i8 cannot hold the zero point 128"},
    {WITH_X("1:9 4:{2:(1f 1f 1f)}"), INGOT_BAD_MODEL, "3 scales do not fit axis 0"},
    {WITH_X("1:9 4:{2:(-1f)}"), INGOT_BAD_MODEL, "a scale is negative"},
    {WITH_X("1:9 4:{4:2}"), INGOT_UNSUPPORTED, "quantized by blocks"},
    {NEGATION(TENSOR("x", "-2", "")), INGOT_BAD_MODEL, "negative size"},
    {NEGATION(TENSOR("x", "1 1 1 1 1 1 1 1 1", "")), INGOT_UNSUPPORTED, "rank 9 is over the limit"},
    {TFLITE(CODE(206), CALLS(1) CALLS(1), ""), INGOT_UNSUPPORTED, "nested over the limit of 32"},
    {TFLITE("", SUBGRAPH(X_AND_Y, "0", "0", ""), "{1:8 2:5000000000}"), INGOT_BAD_MODEL, "truncated or damaged"},
};
/* clang-format on */

static void given_tflite(const char *model)
{
    test_write_file(test_path("m.tflite"), tflite_from_text(model));
}

static byte_string converted_tflite(byte_string source, const ingot_convert_options *options)
{
    byte_string converted;
    ingot_error error;

    ASSERT_OK(convert_bytes(source, options, &converted, &error), error);
    return converted;
}

static void assert_first_output(ingot_session session, const char *input, const char *expected)
{
    tensor_list x = tensors_from_text(input);
    tensor_list y = tensors_from_text(expected);
    ingot_tensor output = {0};
    ingot_error error;

    ASSERT_OK(ingot_run(session, x.items, 1, &output, 1, NULL, &error), error);
    assert_tensors_match(&output, y.items, 0);
}

LOOP_TEST(a_bad_model_is_refused_with_its_cause, COUNT_OF(refusals))
{
    byte_string converted;
    ingot_error error;

    ASSERT_FAILS(convert_bytes(tflite_from_text(refusals[_i].model), NULL, &converted, &error),
                 error, refusals[_i].status, refusals[_i].words);
}

TEST(subgraphs_that_each_call_the_next_twice_are_refused_early)
{
    const char *subgraphs = "";
    byte_string converted;
    ingot_error error;

    for (int next = 1; next < 30; next++)
        subgraphs = test_format("%s" CALLS_NEXT, subgraphs, next, next);

    const char *model =
        test_format(TFLITE(CODE(206), "%s" SUBGRAPH(X_AND_Y, "0", "0", ""), ""), subgraphs);
    ASSERT_FAILS(convert_bytes(flatbuffer_from_text(model), NULL, &converted, &error), error,
                 INGOT_UNSUPPORTED, "too large once its subgraphs");
}

TEST(a_file_is_known_by_its_name_or_its_identifier)
{
    given_text("m.tflite", "\1 no model at all");
    assert_refused("info m.tflite", 1, "not a TFLite model");
    test_write_file(test_path("m.bin"), tflite_from_text(NEGATION(X_AND_Y)));
    assert_contains(output_of("info m.bin"), "y: f32[2]");
}

TEST(a_file_that_is_cut_anywhere_is_refused)
{
    byte_string source = tflite_from_text(RUNNING_SUM);
    byte_string converted;
    ingot_error error;

    while (--source.size >= 8)
        ASSERT_FAILS(convert_bytes(source, NULL, &converted, &error), error, INGOT_BAD_MODEL,
                     "truncated or damaged");
}

static const char *const sound_models[] = {LAYERS("1 2"), COMPUTED_RESHAPE, RUNNING_SUM};

LOOP_TEST(a_damaged_byte_gives_a_model_that_opens_or_an_error, COUNT_OF(sound_models))
{
    byte_string source = tflite_from_text(sound_models[_i]);

    for (size_t i = 0; i < source.size; i++) {
        byte_string converted;
        ingot_error error;

        source.data[i] ^= 0x83;
        if (convert_bytes(source, NULL, &converted, &error) == INGOT_OK)
            ingot_arena_destroy(open_test_model(converted, NULL).arena);
        else if (!*error.message)
            ck_abort_msg("byte %zu: an error without a message", i);
        source.data[i] ^= 0x83;
    }
}

LOOP_TEST(running_out_of_room_at_any_allocation_is_an_error, COUNT_OF(sound_models))
{
    byte_string source = tflite_from_text(sound_models[_i]);
    ingot_status status = INGOT_NO_MEMORY;
    ingot_error error = {.needed_bytes = 1};
    int refused = -1;

    for (; status == INGOT_NO_MEMORY; refused++) {
        size_t limit = (size_t)error.needed_bytes;
        ingot_arena *arena = ingot_arena_create(&(ingot_arena_options){.max_bytes = limit});
        ingot_converted result;

        status = ingot_convert_from_memory(arena, source.data, source.size, NULL, &result, &error);
        ck_assert(status == INGOT_OK || error.needed_bytes > limit);
        ingot_arena_destroy(arena);
    }
    ASSERT_OK(status, error);
    ck_assert_int_gt(refused, 20);
}

TEST(a_layer_is_one_node_and_takes_any_batch)
{
    test_model model =
        open_test_model(converted_tflite(tflite_from_text(LAYERS("-1 2")), NULL), NULL);
    ingot_model_info info;
    ingot_error error;

    ASSERT_OK(ingot_model_describe(model.model, &info, &error), error);
    ck_assert_uint_eq(info.node_count, 3);
    assert_first_output(model.session, "f32[2,1,1,2] 1 1 1 0", "f32[2,2] 4 11.5 10 0");
    ingot_arena_destroy(model.arena);
}

TEST(a_size_is_free_unless_the_graph_has_it_built_in)
{
    given_tflite(LAYERS("-1 2"));
    assert_contains(output_of("info m.tflite"), "x: f32[batch,1,1,2]");
    output_of("convert m.tflite --dim batch=5 -o m.ingot");
    assert_contains(output_of("info m.ingot"), "y: f32[5,2]");
    given_tflite(LAYERS("1 2"));
    assert_contains(output_of("info m.tflite"), "x: f32[1,1,1,2]");
    assert_refused("convert m.tflite --dim batch=5 -o m.ingot", 1, "cannot reshape f32[5,1,1,2]");
}

/* Unpacking needs to know the size of its axis. */
TEST(a_failed_attempt_with_free_sizes_leaves_the_error_untouched)
{
    byte_string source = tflite_from_text(ONE_OPERATOR(
        CODE(88), TENSOR("x", "1 2", "7:(-1 2)") TENSOR("y", "2", ""), "0", OPTIONS(64, "0:1")));
    ingot_error error = {.message = "as it was"};

    ck_assert_int_eq(convert_bytes(source, NULL, &(byte_string){0}, &error), INGOT_OK);
    ck_assert_str_eq(error.message, "as it was");
}

LOOP_TEST(arithmetic_on_sizes_folds_away, 2)
{
    ingot_convert_options options = {.fixed_sizes = &(ingot_fixed_size){.name = "batch", .size = 1},
                                     .fixed_size_count = (size_t)_i};
    test_model model =
        open_test_model(converted_tflite(tflite_from_text(COMPUTED_RESHAPE), &options), NULL);
    ingot_model_info info;
    ingot_error error;

    ASSERT_OK(ingot_model_describe(model.model, &info, &error), error);
    ck_assert_uint_eq(info.node_count, 1);
    assert_first_output(model.session, "f32[1,2,3] 1 2 3 4 5 6", "f32[1,6] 1 2 3 4 5 6");
    ingot_arena_destroy(model.arena);
}

TEST(chosen_outputs_need_no_later_operator)
{
    given_tflite(STRANGERS);
    output_of("convert m.tflite --outputs y -o m.ingot");
    assert_contains(output_of("info m.ingot"), "y: f32[2]");
    assert_refused("convert m.tflite --outputs q -o m.ingot", 1, "no tensor of that name");
}

TEST(a_subgraph_that_nothing_calls_may_have_any_operator)
{
    given_tflite(TFLITE(CODE(59) CODE(131),
                        SUBGRAPH(X_AND_Y, "0", "1", OPERATOR(0, "0", "1", ""))
                            SUBGRAPH(X_AND_Y, "0", "1", OPERATOR(1, "0", "1", "")),
                        ""));
    assert_contains(output_of("info m.tflite"), "1 negate");
}

TEST(a_port_tells_its_scale_and_zero_point)
{
    byte_string source = tflite_from_text(
        TFLITE("", SUBGRAPH(TENSOR("x", "2", "1:9 4:{2:(0.5f) 3:<-3>}"), "0", "0", ""), ""));
    test_model model = open_test_model(converted_tflite(source, NULL), NULL);
    ingot_port port;
    ingot_error error;

    ASSERT_OK(ingot_model_output(model.model, 0, &port, &error), error);
    ck_assert(port.type == INGOT_I8 && port.scale == 0.5f && port.zero_point == -3);
    ingot_arena_destroy(model.arena);
}

TEST(metadata_that_is_text_is_kept)
{
    given_tflite("{0:3 2:[" SUBGRAPH(X_AND_Y, "0", "0", "") "] 3:'By hand' 4:[{} {0:'1.5'}" WORDS(
        "1 2") "] 6:[{0:'version' 1:1} {0:'blob' 1:2}]}");

    const char *info = output_of("info m.tflite");
    assert_contains(info, "By hand");
    assert_contains(info, "1.5");
    ck_assert_ptr_null(strstr(info, "blob"));
}

TEST(a_buffer_may_lie_after_the_tables)
{
    byte_string source = flatbuffer_from_text(TFLITE(
        CODE(0), SUBGRAPH(X_AND_Y TENSOR("c", "2", "2:1"), "0", "1", OPERATOR(0, "0 2", "1", "")),
        "{1:1001 2:8}"));

    memcpy(source.data + 1001, (float[]){10, 20}, 8);
    source.size = 1009;

    test_model model = open_test_model(converted_tflite(source, NULL), NULL);
    assert_first_output(model.session, "f32[2] 1 2", "f32[2] 11 22");
    ingot_arena_destroy(model.arena);
}

TEST(resetting_the_state_brings_back_a_variables_first_value)
{
    test_model model = open_test_model(converted_tflite(tflite_from_text(RUNNING_SUM), NULL), NULL);
    ingot_error error;

    assert_first_output(model.session, "f32[2] 10 20", "f32[2] 11 22");
    assert_first_output(model.session, "f32[2] 10 20", "f32[2] 21 42");
    ASSERT_OK(ingot_session_reset_state(model.session, &error), error);
    assert_first_output(model.session, "f32[2] 0 0", "f32[2] 1 2");
    ingot_arena_destroy(model.arena);
}

/* The options are the FlexBuffer {"k": 3}. */
static ingot_status scale_shape(ingot_custom_call *call)
{
    ck_assert_uint_eq(call->attribute_count, 2);
    ck_assert_str_eq(call->attributes[0].name, "custom_options");
    ck_assert_uint_eq(call->attributes[0].bytes, 12);
    ck_assert_str_eq(call->attributes[1].name, "k");
    call->outputs[0] = (ingot_tensor){.type = INGOT_F32, .rank = 1, .shape = {2}};
    return INGOT_OK;
}

static ingot_status scale_run(ingot_custom_call *call)
{
    for (size_t i = 0; i < 2; i++)
        ((float *)call->outputs[0].buffer)[i] = ((const float *)call->inputs[0].data)[i] *
                                                (float)*(const int64_t *)call->attributes[1].data;
    return INGOT_OK;
}

TEST(a_custom_operator_gets_its_options_by_name)
{
    byte_string source = tflite_from_text(
        TFLITE("{0:32 1:'Scale'}",
               SUBGRAPH(X_AND_Y, "0", "1", "{1:(0) 2:(1) 5:b(50397291 50397441 19137028)}"), ""));
    byte_string converted = converted_tflite(source, &(ingot_convert_options){.allow_custom = 1});
    ingot_custom_operator scale = {.name = "Scale", .shape = scale_shape, .run = scale_run};
    ingot_model_options options = {.operators = &scale, .operator_count = 1};
    ingot_arena *arena = ingot_arena_create(NULL);
    ingot_model model;
    ingot_session session;
    ingot_error error;

    ASSERT_OK(
        ingot_model_from_memory(arena, converted.data, converted.size, &options, &model, &error),
        error);
    ASSERT_OK(ingot_session_create(arena, model, NULL, &session, &error), error);
    assert_first_output(session, "f32[2] 1 2", "f32[2] 3 6");
    ingot_arena_destroy(arena);
}
