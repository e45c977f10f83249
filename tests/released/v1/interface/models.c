/* Opening a released file, and finding all that was stored in it. */
#include "expect.h"

static void bytes_are_used_in_place_or_copied(ingot_arena *arena)
{
    size_t bytes;
    char *file = read_file("models/colors.ingot", &bytes);
    ingot_model_options options = {.copy = 1, .verify_weights = 1};
    ingot_model model;

    SUCCEEDS(ingot_model_from_memory(arena, file, bytes, &options, &model, &last_error));
    memset(file, 0, bytes);
    expect_colors(arena, model);
    FAILS(ingot_model_from_memory(arena, file, bytes, NULL, &model, &last_error), INGOT_BAD_MODEL);

    file = read_file("models/colors.ingot", &bytes);
    file[bytes - 1] ^= 1;
    FAILS(ingot_model_from_memory(arena, file, bytes, &options, &model, &last_error),
          INGOT_BAD_MODEL);
    file[bytes - 1] ^= 1;
    SUCCEEDS(ingot_model_from_memory(arena, file, bytes, NULL, &model, &last_error));
    expect_colors(arena, model);
    SUCCEEDS(ingot_arena_reset(arena));
}

static void a_missing_file_is_named(ingot_arena *arena)
{
    ingot_model model;

    FAILS(ingot_model_open(arena, "absent.ingot", NULL, &model, &last_error), INGOT_SYSTEM_ERROR);
    EXPECT(strstr(last_error.message, "absent.ingot") && last_error.node == INGOT_NO_NODE);
    EXPECT(ingot_model_open(arena, "absent.ingot", NULL, &model, NULL) == INGOT_SYSTEM_ERROR);
}

static void counts_nodes_and_metadata_are_told(ingot_model model)
{
    ingot_model_info info = {0};
    ingot_node_info node = {0};
    ingot_metadata entry = {0};
    size_t bytes;
    int subjects = 0;

    read_file("models/colors.ingot", &bytes);
    SUCCEEDS(ingot_model_describe(model, &info, &last_error));
    EXPECT(info.format_version == 1 && info.input_count == 1 && info.output_count == 1);
    EXPECT(info.file_bytes == bytes && info.weight_bytes >= 36 && info.weight_bytes < bytes);
    EXPECT(info.parameter_count == 9);
    SUCCEEDS(ingot_model_node(model, info.node_count - 1, &node, &last_error));
    EXPECT(same_text(node.name, "softmax") && same_text(node.operator_name, "softmax"));
    FAILS(ingot_model_node(model, info.node_count, &node, &last_error), INGOT_BAD_ARGUMENT);
    for (size_t i = 0; i < info.metadata_count; i++) {
        SUCCEEDS(ingot_model_metadata(model, i, &entry, &last_error));
        subjects += same_text(entry.key, "subject") && same_text(entry.value, "colors");
    }
    EXPECT(subjects == 1);
}

static void ports_and_labels_are_told(ingot_model model)
{
    ingot_port port = {0};
    const char *label;

    SUCCEEDS(ingot_model_input(model, 0, &port, &last_error));
    EXPECT(same_text(port.name, "pixels") && port.type == INGOT_F32 && port.rank == 4);
    EXPECT(port.shape[0] == -1 && same_text(port.symbols[0], "N"));
    EXPECT(port.shape[1] == 3 && !port.symbols[1] && port.flags == 0 && port.scale == 0);
    FAILS(ingot_model_input(model, 1, &port, &last_error), INGOT_BAD_ARGUMENT);
    SUCCEEDS(ingot_model_output(model, 0, &port, &last_error));
    EXPECT(same_text(port.name, "scores") && port.label_count == 3);
    SUCCEEDS(ingot_model_label(model, 0, 2, &label, &last_error));
    EXPECT(same_text(label, "blue"));
    FAILS(ingot_model_label(model, 0, 3, &label, &last_error), INGOT_BAD_ARGUMENT);
}

static bool has_port(ingot_model model, const char *name, uint32_t flags)
{
    ingot_port port = {0};

    for (size_t i = 0; ingot_model_input(model, i, &port, NULL) == INGOT_OK; i++)
        if (same_text(port.name, name))
            return port.flags == flags;
    for (size_t i = 0; ingot_model_output(model, i, &port, NULL) == INGOT_OK; i++)
        if (same_text(port.name, name))
            return port.flags == flags;
    return false;
}

static void each_kind_of_port_has_its_flag(ingot_arena *arena)
{
    ingot_port port = {0};

    EXPECT(has_port(open_model(arena, "models/sequences.ingot"), "items", INGOT_PORT_SEQUENCE));
    EXPECT(has_port(open_model(arena, "models/sequences.ingot"), "maybe", INGOT_PORT_OPTIONAL));
    EXPECT(has_port(open_model(arena, "models/running_sum.ingot"), "before", INGOT_PORT_STATE));
    EXPECT(has_port(open_model(arena, "models/defaults.ingot"), "offset", INGOT_PORT_DEFAULT));
    EXPECT(has_port(open_model(arena, "models/any_rank.ingot"), "x", INGOT_PORT_ANY_RANK));
    EXPECT(has_port(open_model(arena, "models/fruit.ingot"), "picture", INGOT_PORT_IMAGE));
    EXPECT(has_port(open_model(arena, "models/fruit.ingot"), "fruit", INGOT_PORT_CLASS));
    SUCCEEDS(ingot_model_output(open_model(arena, "models/keywords.ingot"), 0, &port, &last_error));
    EXPECT(port.type == INGOT_I8 && port.scale == 1.0f / 256 && port.zero_point == -128);
}

static ingot_preprocessing preprocessing_of(ingot_arena *arena, const char *path)
{
    ingot_preprocessing steps = {0};

    SUCCEEDS(ingot_model_preprocessing(open_model(arena, path), &steps, &last_error));
    return steps;
}

static void preprocessing_is_told(ingot_arena *arena)
{
    ingot_preprocessing steps = preprocessing_of(arena, "models/colors.ingot");

    EXPECT(steps.shorter_side == 6 && steps.longer_side == 12 && steps.resize_height == 0);
    EXPECT(steps.crop_height == 4 && steps.crop_width == 4 && steps.scale == 1.0f / 256);
    EXPECT(steps.filter == INGOT_FILTER_BICUBIC);
    EXPECT(NEAR(steps.mean, .5f, .25f, .125f) && NEAR(steps.deviation, 1, 2, 4));
    steps = preprocessing_of(arena, "models/negative.ingot");
    EXPECT(steps.resize_height == 2 && steps.resize_width == 3);
    EXPECT(steps.filter == INGOT_FILTER_NEAREST);
    steps = preprocessing_of(arena, "models/peak.ingot");
    EXPECT(steps.sample_rate == 8000 && steps.standardize == INGOT_YES);
    steps = preprocessing_of(arena, "models/functions.ingot");
    EXPECT(steps.filter == 0 && steps.color_order == 0 && steps.sample_rate == 0);
}

void check_models(ingot_arena *arena)
{
    bytes_are_used_in_place_or_copied(arena);
    a_missing_file_is_named(arena);
    counts_nodes_and_metadata_are_told(open_model(arena, "models/colors.ingot"));
    ports_and_labels_are_told(open_model(arena, "models/colors.ingot"));
    each_kind_of_port_has_its_flag(arena);
    preprocessing_is_told(arena);
}
