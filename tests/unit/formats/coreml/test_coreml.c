#include "tests/unit/formats/coreml/messages.h"

#define PORTS(input, output) "1" FLOATS(input, "1:2") "10" FLOATS(output, "1:2")
#define STAGE(input, output) "1{" MODEL(PORTS(input, output), "500{" COPY(input, output) "}") "}"

TEST(a_pipeline_joins_its_stages_by_name)
{
    assert_core_ml_gives(MODEL(PORTS("a", "d"), "202{" STAGE("a", "b") "1{" MODEL(
                                                    PORTS("b", "d"), "201{1{" STAGE("b", "c") STAGE(
                                                                         "c", "d") "}}") "}}"),
                         "f32[2] 1 2", "f32[2] 1 2");
}

TEST(an_inner_blob_can_be_an_output)
{
    ingot_convert_options options = {.outputs = (const char *[]){"t"}, .output_count = 1};
    test_model opened = open_test_model(
        converted_core_ml(MODEL(PORTS("x", "y"), "500{" COPY("x", "t") COPY("t", "y") "}"),
                          &options),
        NULL);

    assert_session_gives(opened.session, "f32[2] 1 2", "f32[1,1,2,1,1] 1 2");
    ingot_arena_destroy(opened.arena);
}

static const struct {
    const char *model;
    ingot_status status;
    const char *words;
} refusals[] = {
    {MODEL("", "402{}"), INGOT_UNSUPPORTED, "is a tree ensemble (treeEnsembleClassifier)"},
    {MODEL("", "200{1{1{2002{}} 1{400{}}}}"), INGOT_UNSUPPORTED,
     "(visionFeaturePrint), and a linear model"},
    {MODEL("", "502{2{1:'main' 2{3{2{3{1:'odd'} 3{}}}}}}"), INGOT_UNSUPPORTED,
     "odd, one with no name"},
    {MODEL("", "9999{}"), INGOT_UNSUPPORTED, "unknown kind"},
    {MODEL(PORTS("x", "y"),
           "500{" LAYER("", "7777{}") LAYER("", "605{1{" LAYER("", "8888{}") "}}") "}"),
     INGOT_UNSUPPORTED, "layer kind 7777, layer kind 8888"},
    {MODEL("1{1:'x' 3{3{}}}", "500{}"), INGOT_UNSUPPORTED, "\"x\" is a string"},
    {MODEL(PORTS("x", "y"), "500{" COPY("y", "y") "}"), INGOT_BAD_MODEL,
     "(copy): nothing before it writes \"y\""},
    {MODEL(PORTS("x", "y"), "500{}"), INGOT_BAD_MODEL, "no layer writes the output \"y\""},
    {MODEL(PORTS("x", "y"), "500{" LAYER("", "620{}") "}"), INGOT_BAD_MODEL, "outside any loop"},
    {MODEL(PORTS("a", "c"), "202{" STAGE("b", "c") "}"), INGOT_BAD_MODEL,
     "stage 0: nothing gives its input \"b\""},
};

LOOP_TEST(what_cannot_be_converted_is_named, COUNT_OF(refusals))
{
    ingot_error error;

    ASSERT_FAILS(try_core_ml(refusals[_i].model, NULL, &error), error, refusals[_i].status,
                 refusals[_i].words);
}

LOOP_TEST(deep_nesting_is_refused, 2)
{
    const char *body = "";
    ingot_error error;

    for (int depth = 0; depth < 500; depth++)
        body = test_format(_i ? "202{1{1:4 %s}}" : LAYER("2:'x'", "605{1{%s}}"), body);
    ASSERT_FAILS(
        try_core_ml(test_format(_i ? MODEL("", "%s") : MODEL(PORTS("x", "y"), "500{%s}"), body),
                    NULL, &error),
        error, INGOT_UNSUPPORTED, "nested over the limit of 32");
}

TEST(every_truncation_is_refused)
{
    byte_string whole = message_from_text(MODEL(PORTS("x", "y"), "500{" COPY("x", "y") "}"));
    ingot_arena *arena = ingot_arena_create(NULL);
    ingot_error error;

    for (size_t size = 0; size < whole.size; size++) {
        test_write_file(test_path("m.mlmodel"), (byte_string){whole.data, size});
        ASSERT_FAILS(ingot_convert_to_memory(arena, test_path("m.mlmodel"), NULL,
                                             &(ingot_converted){0}, &error),
                     error, INGOT_BAD_MODEL,
                     size == whole.size - 1 ? "Core ML file is truncated" : "m.mlmodel");
    }
    ingot_arena_destroy(arena);
}
