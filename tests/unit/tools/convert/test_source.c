#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/support/samples.h"

static const float numbers[] = {2, 3};

static void make_folder(const char *name)
{
    ck_assert_int_eq(mkdir(test_path(name), 0777), 0);
}

static void make_link(const char *name, const char *target)
{
    ck_assert_int_eq(symlink(target, test_path(name)), 0);
}

static void save_numbers(const char *name)
{
    test_write_file(test_path(name), (byte_string){(uint8_t *)numbers, sizeof numbers});
}

static const char *scaling_by(const char *location)
{
    return test_format("input x f32[2]; external w f32[2] %s; y = Mul(x,w); output y;", location);
}

static ingot_status try_source(const char *path, ingot_error *error)
{
    ingot_arena *arena = ingot_arena_create(NULL);
    byte_string expected =
        converted_from_text("input x f32[2]; weight w f32[2] 2 3; y = Mul(x,w); output y;", NULL);
    ingot_converted converted;
    ingot_status status = ingot_convert_to_memory(arena, path, NULL, &converted, error);

    if (status == INGOT_OK) {
        ck_assert_uint_eq(converted.bytes, expected.size);
        ck_assert_mem_eq(converted.data, expected.data, expected.size);
    }
    ingot_arena_destroy(arena);
    return status;
}

TEST(two_tensors_in_one_file_equal_the_inline_model_and_outlive_their_sources)
{
    enum { OFFSET = 4099 };
    const char *nodes = "input x f32[2]; m = Mul(x,a); y = Add(m,b); output y;";
    byte_string inlined = converted_from_text(
        test_format("weight a f32[2] 2 3; weight b f32[2] 5 7; %s", nodes), NULL);
    byte_string weights = {test_allocate(OFFSET + sizeof numbers), OFFSET + sizeof numbers};
    ingot_arena *arena = ingot_arena_create(NULL);
    ingot_error error;

    memcpy(weights.data, numbers, sizeof numbers);
    memcpy(weights.data + OFFSET, (float[]){5, 7}, sizeof numbers);
    make_folder("model");
    make_folder("elsewhere");
    save_onnx("model/m.onnx",
              test_format("external a f32[2] data; external b f32[2] data 4099; %s", nodes));
    test_write_file(test_path("model/data"), weights);
    ck_assert_int_eq(chdir(test_path("elsewhere")), 0);
    ASSERT_OK(ingot_convert_to_file(arena, "../model/m.onnx", "out", NULL, &error), error);
    ck_assert(unlink("../model/m.onnx") == 0 && unlink("../model/data") == 0);

    byte_string written = test_read_file("out");
    ck_assert_uint_eq(written.size, inlined.size);
    ck_assert_mem_eq(written.data, inlined.data, inlined.size);

    tensor_list tensors = tensors_from_text("f32[2] 1 2; f32[2] 7 13");
    ingot_tensor output = {0};
    ingot_session session;
    ASSERT_OK(start_session(arena, written, NULL, &session, &error), error);
    ASSERT_OK(ingot_run(session, tensors.items, 1, &output, 1, NULL, &error), error);
    assert_tensors_match(&output, &tensors.items[1], 0);
    ingot_arena_destroy(arena);
}

#define OUTSIDE INGOT_BAD_MODEL, "lies outside the model's folder"

static const struct {
    const char *location;
    ingot_status status;
    const char *words;
} locations[] = {
    {"data", INGOT_OK, ""},
    {"./inner//data", INGOT_OK, ""},
    {"inner/../data", INGOT_OK, ""},
    {"link-inside", INGOT_OK, ""},
    {"absent", INGOT_SYSTEM_ERROR, "absent\": No such file"},
    {"data 1", INGOT_BAD_MODEL, "\"data\" is too short"},
    {"data 99999999999999999", INGOT_BAD_MODEL, "\"data\" is too short"},
    {"inner", INGOT_SYSTEM_ERROR, "Is a directory"},
    {"pipe", INGOT_SYSTEM_ERROR, "not a regular file"},
    {"../private", OUTSIDE},
    {"../absent", OUTSIDE},
    {"inner/../../private", OUTSIDE},
    {"link-outside", OUTSIDE},
    {"link-to-namesake", OUTSIDE},
    {"link-up/private", OUTSIDE},
};

LOOP_TEST(external_weights_must_be_a_file_inside_the_models_folder, COUNT_OF(locations))
{
    ingot_error error;

    make_folder("model");
    make_folder("model/inner");
    make_folder("model2");
    save_numbers("model/data");
    save_numbers("model/inner/data");
    save_numbers("model2/data");
    save_numbers("private");
    make_link("model/link-inside", "inner/data");
    make_link("model/link-outside", "../private");
    make_link("model/link-to-namesake", "../model2/data");
    make_link("model/link-up", "..");
    ck_assert_int_eq(mkfifo(test_path("model/pipe"), 0666), 0);

    ingot_status status =
        try_source(save_onnx("model/m.onnx", scaling_by(locations[_i].location)), &error);
    if (locations[_i].status == INGOT_OK)
        ASSERT_OK(status, error);
    else
        ASSERT_FAILS(status, error, locations[_i].status, locations[_i].words);
}

TEST(an_absolute_location_is_refused)
{
    ingot_error error;

    save_numbers("data");
    ASSERT_FAILS(try_source(save_onnx("m.onnx", scaling_by("/data")), &error), error,
                 INGOT_BAD_MODEL, "lies outside");
}

TEST(the_links_of_a_hugging_face_cache_work_and_lead_no_further)
{
    const char *source = test_path("snapshots/main/m.onnx");
    ingot_error error;

    make_folder("blobs");
    make_folder("snapshots");
    make_folder("snapshots/main");
    save_onnx("blobs/1f", scaling_by("m.onnx_data"));
    save_numbers("blobs/2e");
    save_numbers("private");
    make_link("snapshots/main/m.onnx", "../../blobs/1f");
    make_link("snapshots/main/m.onnx_data", "../../blobs/2e");
    ASSERT_OK(try_source(source, &error), error);
    unlink(test_path("snapshots/main/m.onnx_data"));
    make_link("snapshots/main/m.onnx_data", "../../private");
    ASSERT_FAILS(try_source(source, &error), error, INGOT_BAD_MODEL, "lies outside");
}

TEST(a_source_in_memory_reads_files_only_from_a_folder_that_is_named)
{
    ingot_convert_options options = {.folder = test_path("model")};
    byte_string converted;
    ingot_error error;

    make_folder("model");
    save_numbers("model/data");
    save_numbers("private");
    make_link("model/link", "../private");
    ASSERT_FAILS(try_convert(scaling_by("data"), NULL, &converted, &error), error,
                 INGOT_BAD_ARGUMENT, "the options name no folder");
    ASSERT_OK(try_convert(scaling_by("data"), &options, &converted, &error), error);
    ASSERT_FAILS(try_convert(scaling_by("link"), &options, &converted, &error), error,
                 INGOT_BAD_MODEL, "lies outside");
}

TEST(a_huge_external_tensor_is_refused_by_its_files_size)
{
    const char *text = "input x f32[1]; external w f32[20000,20000] data; y = Mul(x,w); output y;";
    ingot_error error;

    save_numbers("data");
    ASSERT_FAILS(try_source(save_onnx("m.onnx", text), &error), error, INGOT_BAD_MODEL,
                 "it has 8 bytes, and 1600000000 are needed");
}
