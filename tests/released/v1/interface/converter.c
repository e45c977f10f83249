/* Each way to give the converter a source, and to take its result. */
#include "expect.h"

#define SOURCE "files/colors.onnx"

static void expect_converted_colors(ingot_arena *arena, const ingot_converted *converted)
{
    ingot_model model;

    SUCCEEDS(ingot_converted_open(arena, converted, NULL, &model, &last_error));
    expect_colors(arena, model);
}

static void a_file_is_written(ingot_arena *arena)
{
    const char *path = scratch_path("colors.ingot");

    SUCCEEDS(ingot_convert_to_file(arena, SOURCE, path, NULL, &last_error));
    FAILS(ingot_convert_to_file(arena, "files/lines.txt", path, NULL, &last_error),
          INGOT_BAD_MODEL);
    expect_colors(arena, open_model(arena, path));
}

static void a_result_in_memory_lasts_until_the_reset(ingot_arena *arena)
{
    ingot_converted converted = {0};
    ingot_model model;
    size_t bytes;
    const void *source = read_file(SOURCE, &bytes);

    SUCCEEDS(ingot_convert_from_memory(arena, source, bytes, NULL, &converted, &last_error));
    expect_converted_colors(arena, &converted);
    SUCCEEDS(ingot_convert_to_memory(arena, SOURCE, NULL, &converted, &last_error));
    EXPECT(converted.arena == arena && !converted.was_cached);
    SUCCEEDS(ingot_model_from_memory(arena, converted.data, converted.bytes, NULL, &model, NULL));
    expect_colors(arena, model);
    SUCCEEDS(ingot_arena_reset(arena));
    FAILS(ingot_converted_open(arena, &converted, NULL, &model, &last_error), INGOT_STALE);
}

static void external_weights_are_found_in_a_folder(ingot_arena *arena)
{
    ingot_convert_options options = {.folder = "files/apart"};
    ingot_converted converted = {0};
    size_t bytes;
    const void *source = read_file("files/apart/colors.onnx", &bytes);

    SUCCEEDS(ingot_convert_from_memory(arena, source, bytes, &options, &converted, &last_error));
    expect_converted_colors(arena, &converted);
}

static void a_cache_converts_once(ingot_arena *arena)
{
    ingot_convert_options options = {.cache_bytes = 1 << 20};

    for (int turn = 0; turn < 2; turn++) {
        ingot_converted converted = {0};

        SUCCEEDS(ingot_convert_cached(arena, SOURCE, scratch_path("cache"), &options, &converted,
                                      &last_error));
        EXPECT(!converted.was_cached == !turn);
        expect_converted_colors(arena, &converted);
    }
}

static void count_note(void *notes, const char *key, const char *text)
{
    EXPECT(*key && *text);
    ++*(int *)notes;
}

/* Firmware that was written against one header must compile with the next. */
static void c_is_written_with_the_same_names(ingot_arena *arena)
{
    static const char *const names[] = {
        "k_model[",         "K_MODEL_BYTES ",  "K_ARENA_BYTES ",       "K_WORKSPACE_BYTES ",
        "K_MULTIPLY_ADDS ", "K_INPUT0_NAME ",  "K_INPUT0_TYPE ",       "K_INPUT0_RANK ",
        "K_INPUT0_SHAPE ",  "K_INPUT0_COUNT ", "K_INPUT0_BYTES ",      "K_INPUT0_SCALE ",
        "K_INPUT0_TENSOR(", "K_OUTPUT0_NAME ", "K_INPUT0_ZERO_POINT ", "K_OUTPUT0_ZERO_POINT ",
    };
    int notes = 0;
    ingot_convert_options options = {.target = "cortex-m4", .note = count_note, .context = &notes};
    size_t bytes;

    SUCCEEDS(ingot_convert_to_c(arena, "files/keywords.tflite", scratch_path("k"), &options,
                                &last_error));
    EXPECT(notes > 0);
    EXPECT(strstr(read_file(scratch_path("k.c"), &bytes), "k_model["));
    EXPECT(strstr(read_file(scratch_path("k_config.h"), &bytes), "#define"));
    for (size_t i = 0; i < COUNT(names); i++)
        EXPECT(strstr(read_file(scratch_path("k.h"), &bytes), names[i]));
}

void check_converter(ingot_arena *arena)
{
    a_file_is_written(arena);
    a_result_in_memory_lasts_until_the_reset(arena);
    external_weights_are_found_in_a_folder(arena);
    a_cache_converts_once(arena);
    c_is_written_with_the_same_names(arena);
}
