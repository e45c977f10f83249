#include "formats/source/preprocessing.h"

#include <math.h>
#include <string.h>

static bool has_sound_sides(const ingot_preprocessing *recipe)
{
    const uint32_t sides[] = {recipe->resize_height, recipe->resize_width, recipe->shorter_side,
                              recipe->longer_side,   recipe->crop_height,  recipe->crop_width};

    for (size_t i = 0; i < COUNT_OF(sides); i++)
        if (sides[i] > LONGEST_PICTURE_SIDE)
            return false;
    return !recipe->resize_height == !recipe->resize_width &&
           !recipe->crop_height == !recipe->crop_width &&
           !(recipe->resize_height && recipe->shorter_side) &&
           !(recipe->longer_side && !recipe->shorter_side) &&
           !(recipe->resize_mode && !recipe->resize_height);
}

static bool has_sound_arithmetic(const ingot_preprocessing *recipe)
{
    bool is_given = recipe->deviation[0] != 0;

    for (size_t i = 0; i < 3; i++)
        if (!isfinite(recipe->mean[i]) || !isfinite(recipe->deviation[i]) ||
            (recipe->deviation[i] != 0) != is_given || (recipe->mean[i] != 0 && !is_given))
            return false;
    return isfinite(recipe->scale);
}

ingot_status preprocessing_check(const ingot_preprocessing *recipe, ingot_error *error)
{
    if (!has_sound_sides(recipe))
        return FAIL(error, INGOT_BAD_ARGUMENT,
                    "preprocessing: a height needs its width, or else a shorter side stands for "
                    "both; and no side may be over %d",
                    LONGEST_PICTURE_SIDE);
    if (!has_sound_arithmetic(recipe))
        return FAIL(error, INGOT_BAD_ARGUMENT,
                    "preprocessing: its numbers must be finite, and a mean needs three deviations");
    if ((recipe->filter && !filter_name(recipe->filter)) || recipe->color_order > INGOT_ORDER_BGR ||
        recipe->resize_mode > INGOT_RESIZE_FIT || recipe->crop_rounding > INGOT_CROP_TO_EVEN)
        return FAIL(error, INGOT_BAD_ARGUMENT,
                    "preprocessing: unknown filter, color order, resize mode or crop rounding");
    return INGOT_OK;
}

ingot_preprocessing preprocessing_override(ingot_preprocessing base,
                                           const ingot_preprocessing *given)
{
    bool resizes = given->resize_height || given->shorter_side;

    if (resizes || given->crop_height || preprocessing_normalizes(given) || given->sample_rate)
        base.is_unsupported = given->is_unsupported;
    if (resizes) {
        base.resize_mode = given->resize_mode;
        base.resize_height = given->resize_height;
        base.resize_width = given->resize_width;
        base.shorter_side = given->shorter_side;
        base.longer_side = given->longer_side;
    }
    if (resizes || given->crop_height) {
        base.crop_height = given->crop_height;
        base.crop_width = given->crop_width;
        memcpy(base.padding, given->padding, sizeof base.padding);
    }
    if (given->deviation[0] != 0) {
        memcpy(base.mean, given->mean, sizeof base.mean);
        memcpy(base.deviation, given->deviation, sizeof base.deviation);
        base.scale = 0; /* it went with the other mean, which may be in other units */
    }
    base.scale = given->scale != 0 ? given->scale : base.scale;
    base.filter = given->filter ? given->filter : base.filter;
    base.crop_rounding = given->crop_rounding ? given->crop_rounding : base.crop_rounding;
    base.color_order = given->color_order ? given->color_order : base.color_order;
    base.sample_rate = given->sample_rate ? given->sample_rate : base.sample_rate;
    base.standardize = given->standardize ? given->standardize : base.standardize;
    return base;
}

bool preprocessing_is_empty(const ingot_preprocessing *recipe)
{
    return !(recipe->resize_height || recipe->shorter_side || recipe->crop_height ||
             recipe->filter || recipe->color_order || preprocessing_normalizes(recipe) ||
             recipe->sample_rate || recipe->standardize || recipe->crop_rounding ||
             recipe->is_unsupported);
}

/* A mean of samples lies within their range, so it tells which range that is. */
double preprocessing_scale(const ingot_preprocessing *recipe)
{
    bool is_in_shares = true;
    bool is_in_bytes = true;

    if (recipe->scale != 0)
        return recipe->scale;
    for (size_t i = 0; i < 3; i++) {
        float mean = recipe->mean[i];
        is_in_shares &= mean > 0 && mean < 1 && recipe->deviation[i] <= 1;
        is_in_bytes &= mean > 1 || (mean == 0 && recipe->deviation[i] >= INT8_MAX);
    }
    return is_in_shares ? 1.0 / 255 : is_in_bytes ? 1 : 0;
}

const char *filter_name(uint32_t filter)
{
    static const char *const names[] = {
        [INGOT_FILTER_BILINEAR] = "bilinear", [INGOT_FILTER_BICUBIC] = "bicubic",
        [INGOT_FILTER_NEAREST] = "nearest",   [INGOT_FILTER_LANCZOS] = "lanczos",
        [INGOT_FILTER_BOX] = "box",           [INGOT_FILTER_HAMMING] = "hamming"};

    return filter < COUNT_OF(names) ? names[filter] : NULL;
}
