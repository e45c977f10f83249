#include <string.h>

#include "tests/unit/formats/onnx/sources.h"

#define SMALL "input x f32[2]; weight w f32[2] 1 2; y = Add(x,w); output y;"

/* The notation ends a model with its opset, in this many bytes. */
enum { OPSET_BYTES = 4, IR_VERSION_AT = 1 };

TEST(every_truncation_of_a_model_is_refused)
{
    byte_string source = onnx_from_text(SMALL);
    ingot_error error;

    ASSERT_OK(try_source(source, &error), error);
    while (source.size--)
        ASSERT_FAILS(try_source(source, &error), error, INGOT_BAD_MODEL,
                     source.size > 2 ? "truncated"
                     : source.size   ? "no model that Ingot reads"
                                     : "empty");
}

TEST(a_standard_operator_needs_the_standard_opset)
{
    byte_string source = onnx_from_text(SMALL);
    ingot_error error;

    source.size -= OPSET_BYTES;
    ASSERT_FAILS(try_source(source_followed_by(source, "\x42\x06\x0a\x02my\x10\x01"), &error),
                 error, INGOT_BAD_MODEL, "node \"y\" (Add): the model names no opset");
}

TEST(a_model_from_before_opsets_needs_none)
{
    byte_string source = onnx_from_text("input x f32[2]; y = Neg(x); output y;");
    ingot_error error;

    source.size -= OPSET_BYTES;
    source.data[IR_VERSION_AT] = 2;
    ASSERT_OK(try_source(source, &error), error);
}

TEST(an_opset_from_the_future_is_refused)
{
    ingot_error error;

    ASSERT_FAILS(try_model("opset 99;" SMALL, "", &error), error, INGOT_UNSUPPORTED, "opset 99");
}

static const char *const strangers[] = {"\1\2\3", "\x08\x01", "\xff\xff\1"};

LOOP_TEST(another_kind_of_file_is_not_taken_for_a_model, COUNT_OF(strangers))
{
    ingot_error error;

    ASSERT_FAILS(try_source((byte_string){(uint8_t *)strangers[_i], strlen(strangers[_i])}, &error),
                 error, INGOT_BAD_MODEL, "no model that Ingot reads");
}

TEST(metadata_is_kept_in_its_order_unless_it_would_pass_for_the_converters)
{
    byte_string source =
        source_followed_by(onnx_from_text(SMALL), "\x12\x02me"
                                                  "\x72\x06\x0a\x01k\x12\x01v"
                                                  "\x72\x0c\x0a\x07ingot.x\x12\x01y"
                                                  "\x72\x06\x0a\x01l\x12\x01w");
    ingot_arena *arena = ingot_arena_create(NULL);
    ingot_converted result;
    ingot_error error;
    const char *notes = "";

    ASSERT_OK(ingot_convert_from_memory(arena, source.data, source.size, NULL, &result, &error),
              error);

    test_model opened = open_test_model((byte_string){(uint8_t *)result.data, result.bytes}, NULL);
    ingot_metadata entry;
    for (size_t i = 0; ingot_model_metadata(opened.model, i, &entry, NULL) == INGOT_OK; i++)
        notes = test_format("%s%s=%s ", notes, entry.key, entry.value);
    ck_assert_str_eq(notes, "producer=me k=v l=w ");
    ingot_arena_destroy(opened.arena);
    ingot_arena_destroy(arena);
}

static const struct {
    const char *model;
    const char *words;
} invalid_models[] = {
    {"input x f32[6]; weight s i64[2] 2 9; y,z = Split(x,s); output y;", "add up to 11"},
    {"opset 11; input x f32[2,2]; y = Softmax(x) axis=7; output y;", "axis 7 is out of range"},
    {"input x f32[1,1,3,3]; weight w f32[1,1,1,1] 1; y = Conv(x,w) pads=[1,1]; output y;",
     "pads has 2 values, and needs 4"},
};

LOOP_TEST(an_invalid_node_is_refused_and_not_given_a_meaning, COUNT_OF(invalid_models))
{
    ingot_error error;

    ASSERT_FAILS(try_model(invalid_models[_i].model, "", &error), error, INGOT_BAD_MODEL,
                 invalid_models[_i].words);
}
