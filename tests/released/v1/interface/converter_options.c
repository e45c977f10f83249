/* What each of the converter's options does to the model. */
#include "expect.h"

#define COLORS "files/colors.onnx"

static ingot_status try_converting(ingot_arena *arena, const char *source,
                                   ingot_convert_options options)
{
    ingot_converted converted = {0};

    return ingot_convert_to_memory(arena, source, &options, &converted, &last_error);
}

static ingot_model convert(ingot_arena *arena, const char *source, ingot_convert_options options)
{
    ingot_model_options opening = {.allow_missing_operators = 1};
    ingot_converted converted = {0};
    ingot_model model;

    SUCCEEDS(ingot_convert_to_memory(arena, source, &options, &converted, &last_error));
    SUCCEEDS(ingot_converted_open(arena, &converted, &opening, &model, &last_error));
    return model;
}

static void ports_are_changed(ingot_arena *arena)
{
    static const char *const outputs[] = {"means"};
    ingot_fixed_size size = {.name = "N", .size = 7};
    ingot_state_link link = {.output = "after", .input = "before"};
    ingot_convert_options fixing = {
        .fixed_sizes = &size, .fixed_size_count = 1, .outputs = outputs, .output_count = 1};
    ingot_convert_options linking = {.states = &link, .state_count = 1};
    ingot_port port = {0};

    SUCCEEDS(ingot_model_output(convert(arena, COLORS, fixing), 0, &port, &last_error));
    EXPECT(same_text(port.name, "means") && port.shape[0] == 7);
    SUCCEEDS(ingot_model_input(convert(arena, "files/running_sum.onnx", linking), 1, &port, NULL));
    EXPECT(port.flags == INGOT_PORT_STATE);
}

static void passes_and_rounding_keep_the_result(ingot_arena *arena)
{
    for (uint32_t pass = INGOT_PASS_FOLD; pass <= INGOT_PASS_BYTES; pass *= 2)
        expect_colors(arena,
                      convert(arena, COLORS, (ingot_convert_options){.skipped_passes = pass}));
    expect_colors(arena, convert(arena, COLORS, (ingot_convert_options){.weights = INGOT_F16}));
    expect_colors(arena, convert(arena, COLORS, (ingot_convert_options){.weights = INGOT_I8}));
    expect_colors(arena, convert(arena, COLORS, (ingot_convert_options){.prefer_size = 1}));
}

static void operators_and_functions_are_chosen(ingot_arena *arena)
{
    const char *custom = "files/custom.onnx";
    const char *package = "files/defaults.mlpackage";

    FAILS(try_converting(arena, custom, (ingot_convert_options){0}), INGOT_UNSUPPORTED);
    SUCCEEDS(try_converting(arena, custom, (ingot_convert_options){.allow_custom = 1}));
    SUCCEEDS(try_converting(arena, package, (ingot_convert_options){.function = "main"}));
    FAILS(try_converting(arena, package, (ingot_convert_options){.function = "other"}),
          INGOT_BAD_ARGUMENT);
}

static void preprocessing_and_labels_are_stored(ingot_arena *arena)
{
    static const char *const labels[] = {"a", "b", "c"};
    ingot_convert_options options = {
        .preprocessing = {.filter = INGOT_FILTER_LANCZOS, .color_order = INGOT_ORDER_BGR},
        .labels = labels,
        .label_count = COUNT(labels)};
    ingot_model model = convert(arena, COLORS, options);
    ingot_preprocessing stored = {0};
    const char *label;

    SUCCEEDS(ingot_model_preprocessing(model, &stored, &last_error));
    EXPECT(stored.filter == INGOT_FILTER_LANCZOS && stored.color_order == INGOT_ORDER_BGR);
    SUCCEEDS(ingot_model_label(model, 0, 1, &label, &last_error));
    EXPECT(same_text(label, "b"));
}

/* text.c has the rows of the words. */
static void a_recipe_is_overridden(ingot_arena *arena)
{
    const ingot_importer *importer = ingot_text_importer();
    ingot_text_options text = {.importer = importer,
                               .model_file = "model.onnx",
                               .tokenizer = "files/words/tokenizer.json",
                               .pooling = "max",
                               .prompt = "dog ",
                               .query_prompt = "ask ",
                               .max_tokens = INGOT_NO_LIMIT,
                               .dimensions = 2,
                               .normalize = INGOT_NO,
                               .special_tokens = INGOT_NO,
                               .unknown_tokens = INGOT_NO};
    ingot_model model = convert(arena, "files/words", (ingot_convert_options){.text = text});
    ingot_text given = {.data = "eel cat", .bytes = 7};
    ingot_embedder_info recipe = {0};
    ingot_text_info info = {0};
    float vector[2];

    SUCCEEDS(ingot_model_embedder(model, &recipe, &last_error));
    EXPECT(recipe.max_tokens == 0 && same_text(recipe.query_prompt, "ask "));
    SUCCEEDS(ingot_embed(start_session(arena, model), &given, 1, vector, 2, &info, NULL, NULL));
    EXPECT(NEAR(vector, 4, 4) && info.token_count == 2);
    FAILS(try_converting(arena, "files/words", (ingot_convert_options){0}), INGOT_BAD_ARGUMENT);
}

void check_converter_options(ingot_arena *arena)
{
    ports_are_changed(arena);
    passes_and_rounding_keep_the_result(arena);
    operators_and_functions_are_chosen(arena);
    preprocessing_and_labels_are_stored(arena);
    a_recipe_is_overridden(arena);
}
