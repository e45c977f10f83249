#include <string.h>

#include "tests/unit/tools/cli/program.h"

#define MODEL                                                                          \
    "input x f32[N,?,2]; weight w f32[2] 1 2; a = Sub(x,w); b = Neg(a); y = Sub(b,x);" \
    "output y f32[N,?,2];"

static size_t converted_size(void)
{
    given_onnx("m.onnx", MODEL);
    output_of("convert m.onnx -o m.ingot");
    return test_read_file(test_path("m.ingot")).size;
}

TEST(info_describes_a_model)
{
    size_t size = converted_size();

    assert_contains(output_of("info m.ingot"), test_format("input       x: f32[N,?,2]\n"
                                                           "output      y: f32[N,?,2]\n"
                                                           "nodes       3: 2 subtract, 1 negate\n"
                                                           "parameters  2\n"
                                                           "file        %zu bytes",
                                                           size));
}

TEST(info_gives_json)
{
    size_t size = converted_size();
    double arena = number_after(output_of("bench m.ingot --runs 1"), "arena");

    ck_assert_str_eq(
        output_of("info m.ingot --json"),
        test_format(
            "{\"inputs\": [{\"name\": \"x\", \"type\": \"f32\", \"shape\": [\"N\", null, 2]}], "
            "\"outputs\": [{\"name\": \"y\", \"type\": \"f32\", \"shape\": [\"N\", null, 2]}], "
            "\"nodes\": 3, \"operators\": {\"subtract\": 2, \"negate\": 1}, \"parameters\": 2, "
            "\"file_bytes\": %zu, \"format_version\": 1, \"arena_bytes\": %.0f, "
            "\"metadata\": {}}\n",
            size, arena));
}

TEST(info_gives_null_for_what_is_not_known)
{
    given_onnx("m.onnx", "input x f32[...]; y = Neg(x); output y;");

    const char *json = output_of("info m.onnx --json");
    assert_contains(json, "\"shape\": null}");
    assert_contains(json, "\"arena_bytes\": null,");
}

TEST(the_arena_is_planned_for_the_sizes_given)
{
    converted_size();
    ck_assert_double_gt(number_after(output_of("info m.ingot --dim N=100000"), "arena"), 800000);
}

TEST(a_size_that_a_converted_model_lacks_is_refused)
{
    converted_size();
    assert_refused("info m.ingot --dim n=8", 1, "no size is named \"n\"");
}

TEST(an_embedder_is_described)
{
    given_embedder("--prompt 'cat ' --query-prompt 'ask ' --max-tokens 9");

    const char *text = output_of("info m.ingot");
    assert_contains(text,
                    "embedder    static, 2 dimensions, normalized, at most 9 tokens\nspace   ");
    assert_contains(text, "prompt      \"cat \"\nfor queries \"ask \"\n");
    assert_contains(output_of("info m.ingot --json"),
                    test_format("{\"embedder\": {\"space\": \"%.16s\", \"dimensions\": 2, "
                                "\"max_tokens\": 9, \"static\": true, \"normalized\": true, "
                                "\"prompt\": \"cat \", \"query_prompt\": \"ask \"}, \"inputs\": ",
                                strstr(text, "space       ") + strlen("space       ")));
    assert_contains(output_of("info table.npy --normalize no"),
                    "not normalized, any number of tokens");
    assert_contains(output_of("info table.npy --json"), "\"max_tokens\": null");
}
