/* timm's settings, as its resolve_data_config and its transform for evaluation read them. */
#include <math.h>

#include "formats/hub/media/processor_file.h"

#define TIMM_SETTINGS "pretrained_cfg"

/* After those that are obeyed: the second, larger size that only a test at that size asks for, and
 * what describes the weights. */
#define TIMM_KEYS                                                                                 \
    "input_size crop_pct crop_mode=center crop_mode=squash crop_mode=border interpolation mean "  \
    "std test_input_size test_crop_pct min_input_size fixed_input_size pool_size test_pool_size " \
    "architecture tag custom_load first_conv classifier num_classes label_offset label_names "    \
    "label_descriptions url file state_dict source hf_hub_id hf_hub_filename license "            \
    "description origin_url paper_name paper_ids notes "

/* Where the settings are at the top, so is all else: timm's own, and what Transformers adds to any
 * config that it saves. */
#define TOP_KEYS                                                                              \
    TIMM_KEYS "num_features global_pool labels model_args model_type architectures id2label " \
              "label2id num_labels transformers_version torch_dtype dtype torchscript "       \
              "return_dict _name_or_path _attn_implementation_autoset export_model_type "

bool may_be_timm_config(member_bytes file)
{
    return member_mentions(file, "\"" TIMM_SETTINGS "\"") ||
           member_mentions(file, "\"crop_pct\"") ||
           (member_mentions(file, "\"architecture\"") && member_mentions(file, "\"mean\""));
}

/* Older models, and exports, have the settings at the top. */
bool is_timm_config(const json_value *config)
{
    return json_is_set(json_member(config, TIMM_SETTINGS)) ||
           (json_is_set(json_member(config, "mean")) &&
            (json_is_set(json_member(config, "architecture")) ||
             json_is_set(json_member(config, "crop_pct"))));
}

static void read_input_size(const processor_file *file)
{
    enum { USUAL_SIDE = 224 };
    ingot_preprocessing *steps = &file->recipe->steps;
    const json_value *size = setting_of(file, "input_size");

    steps->crop_height = steps->crop_width = USUAL_SIDE;
    if (!json_is_set(size))
        return;
    steps->crop_height = read_picture_side(file, "input_size", json_element(size, 1));
    steps->crop_width = read_picture_side(file, "input_size", json_element(size, 2));
    if (size->count != 3 || !steps->crop_height || !steps->crop_width)
        refuse_setting(file, "input_size", "channels, a height and a width");
}

/* Arguments to the model's constructor may give it another size, or patches for an input. */
static void check_model_arguments(const processor_file *file, const json_value *arguments)
{
    const ingot_preprocessing *steps = &file->recipe->steps;
    const json_value *size = json_member(arguments, "img_size");
    const json_value *height = size->kind == JSON_ARRAY ? json_element(size, 0) : size;
    const json_value *width = size->kind == JSON_ARRAY ? json_element(size, 1) : size;

    if (json_is_set(size) &&
        (height->number != steps->crop_height || width->number != steps->crop_width))
        mark_unsupported(file, "img_size");
    if (json_flag(json_member(arguments, "use_naflex"), false))
        mark_unsupported(file, "use_naflex");
}

static void fill_border_with_mean(const processor_file *file)
{
    ingot_preprocessing *steps = &file->recipe->steps;
    const json_value *mean = setting_of(file, "mean");

    for (size_t i = 0; i < 3; i++) {
        /* A float would settle a tie, such as 0.3 * 255, the other way. */
        double share = mean->count ? json_element(mean, i % mean->count)->number : steps->mean[i];
        steps->padding[i] = (uint8_t)fmin(fmax(0, nearbyint(255 * share)), UINT8_MAX);
    }
}

static void read_resizing(const processor_file *file)
{
    ingot_preprocessing *steps = &file->recipe->steps;
    const json_value *mode = setting_of(file, "crop_mode");
    double share = read_crop_share(file, 0.875);

    steps->resize_height = side_before_crop(steps->crop_height, share);
    steps->resize_width = side_before_crop(steps->crop_width, share);
    if (json_is(mode, "squash"))
        return;
    if (json_is(mode, "border")) {
        steps->resize_mode = INGOT_RESIZE_FIT;
        fill_border_with_mean(file);
    } else if (steps->resize_height != steps->resize_width) {
        steps->resize_mode = INGOT_RESIZE_COVER;
    } else {
        steps->shorter_side = steps->resize_height;
        steps->resize_height = steps->resize_width = 0;
    }
}

published_recipe timm_config_read(model_graph *graph, const char *name, const json_value *config)
{
    const json_value *nested = json_member(config, TIMM_SETTINGS);
    published_recipe recipe = {.steps = {.scale = 1.0f / 255, .crop_rounding = INGOT_CROP_TO_EVEN}};
    processor_file file = {graph, name, json_is_set(nested) ? nested : config, &recipe};

    if (file.settings->kind != JSON_OBJECT)
        refuse_setting(&file, TIMM_SETTINGS, "an object of settings");
    if (!has_only_known_keys(&file, json_is_set(nested) ? TIMM_KEYS : TOP_KEYS))
        return recipe;
    read_input_size(&file);
    check_model_arguments(&file, json_member(config, "model_args"));
    read_filter(&file, "interpolation", INGOT_FILTER_BICUBIC);
    read_statistics(&file, "mean", "std", &imagenet_statistics);
    read_resizing(&file);
    return recipe;
}
