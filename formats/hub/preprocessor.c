#include "formats/hub/preprocessor.h"

#include <math.h>
#include <string.h>

#include "formats/graph/preprocessing.h"

typedef struct {
    model_graph *graph;
    const char *name;
    const json_value *settings;
    ingot_preprocessing *recipe;
} processor_file;

/* By Pillow's numbers. */
static const struct {
    const char *name;
    uint32_t filter;
} pillow_filters[] = {{"nearest", INGOT_FILTER_NEAREST},
                      {"lanczos", INGOT_FILTER_LANCZOS},
                      {"bilinear", INGOT_FILTER_BILINEAR},
                      {"bicubic", INGOT_FILTER_BICUBIC}};

static void refuse_setting(const processor_file *file, const char *key, const char *expected)
{
    (void)GRAPH_FAIL(file->graph, INGOT_BAD_MODEL, "%s: expected %s for \"%s\"", file->name,
                     expected, key);
}

/* For a sound setting that a recipe cannot hold. The model still converts. */
static void ignore_setting(const processor_file *file, const char *key)
{
    GRAPH_CHOICE(file->graph, "ignored", "\"%s\" in %s", key, file->name);
}

static const json_value *setting_of(const processor_file *file, const char *key)
{
    return json_member(file->settings, key);
}

/* A step that has no switch is on if it has its `parameter`. */
static bool does_step(const processor_file *file, const char *step, const char *parameter)
{
    return json_is_set(setting_of(file, parameter)) && json_flag(setting_of(file, step), true);
}

/* 0 if it is not set. */
static uint32_t picture_side(const processor_file *file, const char *key, const json_value *value)
{
    int64_t side = 0;

    if (json_is_set(value) && !json_integer(value, 1, LONGEST_PICTURE_SIDE, &side))
        refuse_setting(file, key, "sides from 1 to 65536");
    return (uint32_t)side;
}

static float real_setting(const processor_file *file, const char *key, const json_value *value)
{
    if (value->kind != JSON_NUMBER || !isfinite((float)value->number))
        refuse_setting(file, key, "numbers");
    return (float)value->number;
}

static void read_per_channel(const processor_file *file, const char *key, float *channels)
{
    const json_value *value = setting_of(file, key);
    bool is_list = value->kind == JSON_ARRAY;

    if (is_list && value->count != 1 && value->count != 3)
        refuse_setting(file, key, "one number or three");
    for (size_t i = 0; i < 3; i++)
        channels[i] = real_setting(file, key,
                                   is_list ? json_element(value, value->count > 1 ? i : 0) : value);
}

static void read_normalization(const processor_file *file, const char *mean, const char *deviation)
{
    if (setting_of(file, mean)->count > 3) {
        ignore_setting(file, mean);
        return;
    }
    read_per_channel(file, mean, file->recipe->mean);
    read_per_channel(file, deviation, file->recipe->deviation);
    for (size_t i = 0; i < 3; i++)
        if (file->recipe->deviation[i] == 0)
            refuse_setting(file, deviation, "numbers other than 0");
}

/* Enlarges the shorter side, so that the crop is that share of it. */
static void add_crop_margin(const processor_file *file, double share)
{
    ingot_preprocessing *recipe = file->recipe;
    const json_value *given = setting_of(file, "crop_pct");

    share = json_is_set(given) ? given->number : share;
    if (share >= 0.01 && share <= 100)
        recipe->shorter_side = (uint32_t)fmax(1, recipe->shorter_side / share);
    else
        refuse_setting(file, "crop_pct", "a share of the picture");
}

/* ---- Transformers ---------------------------------------------------------------------------- */

#define DETR_FAMILIES "ConditionalDetr DeformableDetr Deta Detr GroundingDino"

/* Whether the processor's class begins with one of the words. */
static bool is_of_family(const processor_file *file, const char *families)
{
    json_text type = setting_of(file, "image_processor_type")->text;

    if (!type.size)
        type = setting_of(file, "feature_extractor_type")->text;
    for (const char *word = families; *word; word += strspn(word, " ")) {
        size_t length = strcspn(word, " ");
        if (type.size >= length && memcmp(type.data, word, length) == 0)
            return true;
        word += length;
    }
    return false;
}

/* One number for a square, [height, width], or an object of those. */
static void read_both_sides(const processor_file *file, const char *key, uint32_t *height,
                            uint32_t *width)
{
    const json_value *size = setting_of(file, key);
    const json_value *first = size;
    const json_value *second = size;

    if (size->kind == JSON_OBJECT) {
        first = json_member(size, "height");
        second = json_member(size, "width");
    } else if (size->kind == JSON_ARRAY) {
        first = json_element(size, 0);
        second = json_element(size, 1);
    }
    *height = picture_side(file, key, first);
    *width = picture_side(file, key, second);
    if (!*height || !*width)
        refuse_setting(file, key, "a height and a width");
}

/* Some sizes count pixels, and others are a box to fit into. */
static bool has_foreign_size(const processor_file *file)
{
    return json_is_set(setting_of(file, "merge_size")) ||
           json_is_set(setting_of(file, "max_pixels")) ||
           json_is_set(json_member(setting_of(file, "size"), "max_pixels")) ||
           json_is_set(json_member(setting_of(file, "size"), "max_height"));
}

static void read_resizing(const processor_file *file)
{
    ingot_preprocessing *recipe = file->recipe;
    const json_value *size = setting_of(file, "size");
    const json_value *shorter = json_member(size, "shortest_edge");
    const json_value *longer = json_member(size, "longest_edge");

    if (size->kind == JSON_NUMBER &&
        is_of_family(file, DETR_FAMILIES
                     " Bit CLIP ChineseCLIP ConvNext Levit Llava Mask2Former MaskFormer "
                     "MobileNet MobileViT PoolFormer VideoMAE Vilt ViTHybrid Vivit Yolos")) {
        shorter = size;
        longer = setting_of(file, "max_size");
    }
    recipe->longer_side = picture_side(file, "size", longer);
    recipe->shorter_side = picture_side(file, "size", json_is_set(shorter) ? shorter : longer);
    if (!recipe->shorter_side)
        read_both_sides(file, "size", &recipe->resize_height, &recipe->resize_width);
}

/* To some families the size is that of the crop, or means something else again. */
static void follow_family(const processor_file *file)
{
    enum { CONVNEXT_STRETCHES_FROM = 384 };
    ingot_preprocessing *recipe = file->recipe;
    uint32_t side = recipe->shorter_side;

    if (is_of_family(file, "ConvNext") && side >= CONVNEXT_STRETCHES_FROM) {
        recipe->resize_height = recipe->resize_width = side;
        recipe->shorter_side = 0;
    } else if (side && is_of_family(file, "ConvNext Levit PoolFormer")) {
        if (!recipe->crop_height)
            recipe->crop_height = recipe->crop_width = side;
        add_crop_margin(file, is_of_family(file, "PoolFormer") ? 0.9 : 0.875);
    } else if (is_of_family(file, "Perceiver") && recipe->resize_height && recipe->crop_height) {
        recipe->shorter_side = recipe->crop_height;
        recipe->crop_height = recipe->resize_height;
        recipe->crop_width = recipe->resize_width;
        recipe->resize_height = recipe->resize_width = 0;
    }
    if (is_of_family(file, "EfficientNet") && json_flag(setting_of(file, "include_top"), true))
        for (size_t i = 0; i < 3; i++)
            recipe->deviation[i] *= recipe->deviation[i];
}

static void subtract_one(ingot_preprocessing *recipe)
{
    for (size_t i = 0; i < 3; i++) {
        recipe->mean[i] += 1;
        recipe->deviation[i] = recipe->deviation[i] != 0 ? recipe->deviation[i] : 1;
    }
}

static void read_sample_arithmetic(const processor_file *file)
{
    ingot_preprocessing *recipe = file->recipe;
    const json_value *factor = setting_of(file, "rescale_factor");

    recipe->scale = json_is_set(factor) ? real_setting(file, "rescale_factor", factor) : 1.0f / 255;
    if (!json_flag(setting_of(file, "do_rescale"), true))
        recipe->scale = 1;
    if (does_step(file, "do_normalize", "image_mean"))
        read_normalization(file, "image_mean", "image_std");
    if (json_flag(setting_of(file, "rescale_offset"), false) ||
        json_flag(setting_of(file, "offset"), false))
        subtract_one(recipe);
    if (json_flag(setting_of(file, "do_flip_channel_order"), is_of_family(file, "MobileViT")))
        recipe->color_order = INGOT_ORDER_BGR;
}

static void tell_ignored_steps(const processor_file *file)
{
    static const char *const steps[] = {
        "do_thumbnail", "do_align_long_axis", "do_image_splitting", "keep_aspect_ratio",
        "size_divisor", "size_divisibility",  "patch_size",         "max_image_size"};
    bool pads_to_batch =
        is_of_family(file, DETR_FAMILIES) && !json_is_set(setting_of(file, "pad_size"));

    if (json_flag(setting_of(file, "do_pad"), false) && !pads_to_batch)
        ignore_setting(file, "do_pad");
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if (setting_of(file, steps[i])->number != 0 || setting_of(file, steps[i])->count)
            ignore_setting(file, steps[i]);
}

static void read_picture_steps(const processor_file *file)
{
    ingot_preprocessing *recipe = file->recipe;
    int64_t filter = 0;

    if (has_foreign_size(file))
        ignore_setting(file, "size");
    else if (does_step(file, "do_resize", "size"))
        read_resizing(file);
    if (does_step(file, "do_center_crop", "crop_size"))
        read_both_sides(file, "crop_size", &recipe->crop_height, &recipe->crop_width);
    if (json_integer(setting_of(file, "resample"), 0, COUNT_OF(pillow_filters) - 1, &filter))
        recipe->filter = pillow_filters[filter].filter;
    read_sample_arithmetic(file);
    follow_family(file);
    tell_ignored_steps(file);
}

static void read_sound_steps(const processor_file *file)
{
    int64_t rate = 0;
    bool takes_samples = setting_of(file, "feature_size")->number <= 1;

    if (!json_integer(setting_of(file, "sampling_rate"), 1, INT32_MAX, &rate))
        refuse_setting(file, "sampling_rate", "a whole number of hertz");
    file->recipe->sample_rate = (uint32_t)rate;
    if (takes_samples && json_flag(setting_of(file, "do_normalize"), false))
        file->recipe->standardize = INGOT_YES;
}

void preprocessor_read(model_graph *graph, const char *name, const json_value *settings,
                       ingot_preprocessing *recipe)
{
    processor_file file = {graph, name, settings, recipe};

    if (settings->kind != JSON_OBJECT)
        (void)GRAPH_FAIL(graph, INGOT_BAD_MODEL, "%s: expected an object of settings", name);
    else if (json_is_set(setting_of(&file, "sampling_rate")))
        read_sound_steps(&file);
    else
        read_picture_steps(&file);
}

/* ---- timm ------------------------------------------------------------------------------------ */

void preprocessor_read_timm(model_graph *graph, const char *name, const json_value *settings,
                            ingot_preprocessing *recipe)
{
    processor_file file = {graph, name, settings, recipe};
    const json_value *size = json_member(settings, "input_size");

    recipe->crop_height = picture_side(&file, "input_size", json_element(size, 1));
    recipe->crop_width = picture_side(&file, "input_size", json_element(size, 2));
    recipe->shorter_side = (uint32_t)size_min(recipe->crop_height, recipe->crop_width);
    if (!recipe->shorter_side)
        refuse_setting(&file, "input_size", "channels, a height and a width");
    add_crop_margin(&file, 0.875);
    if (json_is(json_member(settings, "crop_mode"), "squash")) {
        recipe->resize_height = recipe->resize_width = recipe->shorter_side;
        recipe->shorter_side = 0;
    }
    if (json_is(json_member(settings, "crop_mode"), "border"))
        ignore_setting(&file, "crop_mode");
    for (size_t i = 0; i < COUNT_OF(pillow_filters); i++)
        if (json_is(json_member(settings, "interpolation"), pillow_filters[i].name))
            recipe->filter = pillow_filters[i].filter;
    recipe->scale = 1.0f / 255;
    read_normalization(&file, "mean", "std");
}
