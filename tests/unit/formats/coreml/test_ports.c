#include <string.h>

#include "tests/unit/formats/coreml/messages.h"
#include "tests/unit/tools/cli/program.h"

#define COPIES(input) "1:4 2{1" input "10" FLOATS("y", "") "} 500{5:1 6:1 " COPY("x", "y") "}"

/* Their defaults are [2,3], and a height of 4 and a width of 5. */
#define RANGED_ARRAY FLOATS("x", "1:2 1:3 31{1{1:1 2:9} 1{1:3 2:3}}")
#define LISTED_ARRAY FLOATS("x", "1:2 1:3 21{1{1:2 1:3} 1{1:2 1:7}}")
#define RANGED_IMAGE "{1:'x' 3{4{1:5 2:4 3:20 31{1{1:1 2:9} 2{1:1 2:9}}}}}"

static const char *info_of(const char *text, const ingot_convert_options *options)
{
    test_write_file(test_path("m.ingot"), converted_core_ml(text, options));
    return output_of("info m.ingot");
}

static const char *default_shape_of(const char *text)
{
    test_model opened = open_test_model(converted_core_ml(text, NULL), NULL);
    const char *shape = "none";
    ingot_metadata entry;

    for (size_t i = 0; ingot_model_metadata(opened.model, i, &entry, NULL) == INGOT_OK; i++)
        if (strcmp(entry.key, "x.default_shape") == 0)
            shape = test_format("%s", entry.value);
    ingot_arena_destroy(opened.arena);
    return shape;
}

static const struct {
    const char *model;
    const char *noted;
    const char *free;
    const char *fixed;
} inputs[] = {
    {COPIES(RANGED_ARRAY), "2,3", "x: f32[x_0,3]", "x: f32[2,3]"},
    {COPIES(LISTED_ARRAY), "2,3", "x: f32[2,x_1]", "x: f32[2,3]"},
    {COPIES(RANGED_IMAGE), "4,5,3", "x: image u8[x_height,x_width,3]", "x: image u8[4,5,3]"},
    {COPIES(FLOATS("x", "31{1{1:1 2:9} 1{1:3 2:3}}")), "none", "x: f32[x_0,3]", "x: f32[1,3]"},
    {COPIES(FLOATS("x", "1:2 1:3")), "none", "x: f32[2,3]", "x: f32[2,3]"},
};

LOOP_TEST(a_flexible_input_is_free_and_its_default_is_noted, COUNT_OF(inputs))
{
    assert_contains(info_of(inputs[_i].model, NULL), inputs[_i].free);
    ck_assert_str_eq(default_shape_of(inputs[_i].model), inputs[_i].noted);
    if (strcmp(inputs[_i].noted, "none") != 0)
        assert_contains(info_of(inputs[_i].model, NULL),
                        test_format("[%s]; --dim", inputs[_i].noted));
}

LOOP_TEST(a_target_takes_the_default_sizes, COUNT_OF(inputs))
{
    ingot_convert_options options = {.target = "cortex-m4"};

    assert_contains(info_of(inputs[_i].model, &options), inputs[_i].fixed);
}

TEST(a_size_that_the_user_gives_comes_before_the_default)
{
    ingot_convert_options options = {.target = "cortex-m4",
                                     .fixed_sizes =
                                         &(ingot_fixed_size){.name = "x_height", .size = 7},
                                     .fixed_size_count = 1};
    const char *info = info_of(COPIES(RANGED_IMAGE), &options);

    assert_contains(info, "x: image u8[7,5,3]");
    assert_contains(info, "x_width is taken as 5");
}
