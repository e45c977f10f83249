#include <math.h>
#include <string.h>

#include "formats/flat/reader.h"
#include "tests/unit/formats/tflite/tables.h"
#include "tests/unit/tools/cli/program.h"

#define MODEL                                                                          \
    "input x f32[N,?,2]; weight w f32[2] 1 2; a = Sub(x,w); b = Neg(a); y = Sub(b,x);" \
    "output y f32[N,?,2];"

static size_t converted_size(void)
{
    given_onnx("m.onnx", MODEL);
    output_of("convert m.onnx -o m.ingot --skip-passes programs");
    return test_read_file(test_path("m.ingot")).size;
}

TEST(info_describes_a_model)
{
    size_t size = converted_size();
    const char *text = output_of("info m.ingot");

    assert_contains(text, "input       x: f32[N,?,2]\n"
                          "output      y: f32[N,?,2]\n"
                          "nodes       3: 2 subtract, 1 negate\n"
                          "parameters  2\n"
                          "assuming    x: f32[1,1,2]; --dim sets free sizes\n"
                          "arithmetic  0 multiply-adds\n");
    assert_contains(text, test_format("file        %zu bytes", size));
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
            "\"multiply_adds\": 0, \"arena_bytes\": %.0f, \"file_bytes\": %zu, \"format_version\": "
            "1, "
            "\"verified\": false, \"metadata\": {}}\n",
            arena, size));
}

TEST(info_gives_null_for_what_is_not_known)
{
    given_onnx("m.onnx", "input x f32[...]; y = Neg(x); output y;");

    const char *json = output_of("info m.onnx --json");
    assert_contains(json, "\"shape\": null}");
    assert_contains(json, "\"multiply_adds\": null, \"arena_bytes\": null,");
}

TEST(info_says_why_there_is_no_plan)
{
    given_onnx("m.onnx", "input x f32[4]; y = NonZero(x); output y;");
    assert_contains(output_of("info m.onnx"), "arithmetic  depends on the data");
    given_onnx("m.onnx", "input x f32[N]; weight s i64[2] 2 3; y = Reshape(x,s); output y;");
    assert_contains(output_of("info m.onnx"), "arena       unknown: node 0");
    ck_assert_double_gt(number_after(output_of("info m.onnx --dim N=6"), "arena"), 0);
}

TEST(a_pictures_free_sizes_are_those_of_its_recipe)
{
    given_onnx("m.onnx", "input x f32[N,channels,H,W]; y = Neg(x); output y;");
    output_of("convert m.onnx -o m.ingot --resize 9 --crop 6x4");
    assert_contains(output_of("info m.ingot"), "assuming    x: f32[1,3,4,6]");
    assert_contains(output_of("info m.ingot --resize 8 --dim W=5"), "assuming    x: f32[1,3,8,5]");
}

/* The second weight leaves room in the file for the first to grow by Winograd's method. */
#define LAYERS                                                                                   \
    "input x f32[N,32,16,16]; weight w f32[32,32,3,3] random; weight b f32[32] random;"          \
    "weight v f32[8192,10] random; c = Conv(x,w,b) pads=[1,1,1,1]; r = Relu(c); f = Flatten(r);" \
    "y = MatMul(f,v); output y;"

static const char *const ways_to_store[] = {"", "--prefer size", "--weights int8",
                                            "--skip-passes all", "--target cortex-m4"};

LOOP_TEST(the_counts_are_those_of_the_source_however_it_is_stored, COUNT_OF(ways_to_store))
{
    given_onnx("m.onnx", LAYERS);

    const char *json = output_of(test_format("info m.onnx --json --dim N=3 %s", ways_to_store[_i]));
    ck_assert(_i != 0 || strstr(json, "winograd_conv"));
    ck_assert_double_eq(number_after(json, "\"parameters\": "), 32 * 32 * 9 + 32 + 8192 * 10);
    ck_assert_double_eq(number_after(json, "\"multiply_adds\": "),
                        3 * (16 * 16 * 32 * 32 * 9 + 8192 * 10));
}

TEST(large_counts_are_rounded_too)
{
    given_onnx("m.onnx", LAYERS);
    assert_contains(output_of("info m.onnx"),
                    "parameters  91168 (91.2 k)\n"
                    "assuming    x: f32[1,32,16,16]; --dim sets free sizes\n"
                    "arithmetic  2441216 multiply-adds (2.44 M)");
}

TEST(the_weights_are_verified_on_request)
{
    converted_size();
    ck_assert(!strstr(output_of("info m.ingot"), "verified"));
    assert_contains(output_of("info m.ingot --verify"), "weights     verified");
    assert_contains(output_of("info m.ingot --verify --json"), "\"verified\": true");
    assert_contains(output_of("info m.onnx --verify"), "have no checksum in a source");

    byte_string file = test_read_file(test_path("m.ingot"));
    file.data[file.size - 1] ^= 1;
    test_write_file(test_path("m.ingot"), file);
    output_of("info m.ingot");
    assert_refused("info m.ingot --verify", 1, "the weights do not match their checksum");
}

#define QUANTIZED(name, scale) TENSOR(name, "2", "1:9 4:{2:(" scale ") 3:<-3>}")
#define COPIES_BYTES(scale)                                                \
    TFLITE(CODE(22),                                                       \
           SUBGRAPH(QUANTIZED("x", scale) QUANTIZED("y", scale), "0", "1", \
                    OPERATOR(0, "0", "1", "0:(2)")),                       \
           "")

TEST(a_quantized_port_has_its_scale_and_zero_point)
{
    test_write_file(test_path("m.tflite"), tflite_from_text(COPIES_BYTES("0.1f")));
    assert_contains(output_of("info m.tflite"), "x: i8[2], scale 0.1, zero point -3\n");
    assert_contains(output_of("info m.tflite --json"),
                    "[2], \"scale\": 0.100000001, \"zero_point\": -3}");
}

TEST(a_scale_that_is_no_number_is_null_in_json)
{
    size_t size = converted_size();
    byte_string file = test_read_file(test_path("m.ingot"));
    flat_model model;

    ck_assert_int_eq(flat_open(file.data, size, &model, NULL), INGOT_OK);
    ((flat_port *)model.inputs)->scale = NAN;
    ((flat_port *)model.outputs)->scale = INFINITY;
    ((flat_header *)model.header)->graph_checksum = flat_graph_checksum(model.header);
    test_write_file(test_path("m.ingot"), file);

    const char *json = output_of("info m.ingot --json");
    assert_contains(json, "\"scale\": null, \"zero_point\": 0}], \"outputs");
    assert_contains(json, "\"scale\": null, \"zero_point\": 0}], \"nodes");
}

TEST(the_steps_of_preprocessing_that_are_set_are_shown)
{
    const char *command = "info m.onnx --resize 256 --crop 4x2 --filter bicubic --colors bgr "
                          "--mean 0.485,0.456,0.406 --std 0.5,1,2";

    given_onnx("m.onnx", "input x f32[1,3,2,4]; y = Neg(x); output y;");
    assert_contains(output_of(command),
                    "\npreprocess  shorter_side 256, filter bicubic, crop_height 2, crop_width 4, "
                    "colors bgr, mean [0.485, 0.456, 0.406], std [0.5, 1, 2]\n");
    assert_contains(
        output_of(test_format("%s --json", command)),
        "\"preprocessing\": {\"shorter_side\": 256, \"filter\": \"bicubic\", "
        "\"crop_height\": 2, \"crop_width\": 4, \"colors\": \"bgr\", "
        "\"mean\": [0.485000014, 0.456, 0.405999988], \"std\": [0.5, 1.0, 2.0]}, \"nodes\"");
    assert_contains(output_of("info m.onnx --sample-rate 16000 --standardize no --json"),
                    "\"preprocessing\": {\"sample_rate\": 16000, \"standardize\": false}");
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
    assert_contains(text, "similarity  cosine\nprompt      \"cat \"\nfor queries \"ask \"\n");
    assert_contains(output_of("info m.ingot --json"),
                    test_format("{\"embedder\": {\"space\": \"%.16s\", \"dimensions\": 2, "
                                "\"max_tokens\": 9, \"static\": true, \"normalized\": true, "
                                "\"prompt\": \"cat \", \"query_prompt\": \"ask \", "
                                "\"similarity\": \"cosine\"}, \"inputs\": ",
                                strstr(text, "space       ") + strlen("space       ")));
    assert_contains(output_of("info table.npy --normalize no"),
                    "not normalized, any number of tokens");
    assert_contains(output_of("info table.npy --json"), "\"max_tokens\": null");
}
