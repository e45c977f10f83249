#include "formats/graph/preprocessing.h"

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
           !(recipe->longer_side && !recipe->shorter_side);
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
    if (recipe->filter > INGOT_FILTER_LANCZOS || recipe->color_order > INGOT_ORDER_BGR)
        return FAIL(error, INGOT_BAD_ARGUMENT, "preprocessing: unknown filter or color order");
    return INGOT_OK;
}

ingot_preprocessing preprocessing_override(ingot_preprocessing base,
                                           const ingot_preprocessing *given)
{
    bool resizes = given->resize_height || given->shorter_side;

    if (resizes) {
        base.resize_height = given->resize_height;
        base.resize_width = given->resize_width;
        base.shorter_side = given->shorter_side;
        base.longer_side = given->longer_side;
    }
    if (resizes || given->crop_height) {
        base.crop_height = given->crop_height;
        base.crop_width = given->crop_width;
    }
    if (given->deviation[0] != 0) {
        memcpy(base.mean, given->mean, sizeof base.mean);
        memcpy(base.deviation, given->deviation, sizeof base.deviation);
        base.scale = 0; /* it went with the other mean, which may be in other units */
    }
    base.scale = given->scale != 0 ? given->scale : base.scale;
    base.filter = given->filter ? given->filter : base.filter;
    base.color_order = given->color_order ? given->color_order : base.color_order;
    base.sample_rate = given->sample_rate ? given->sample_rate : base.sample_rate;
    base.standardize = given->standardize ? given->standardize : base.standardize;
    return base;
}

bool preprocessing_is_empty(const ingot_preprocessing *recipe)
{
    return !(recipe->resize_height || recipe->shorter_side || recipe->crop_height ||
             recipe->filter || recipe->color_order || preprocessing_normalizes(recipe) ||
             recipe->sample_rate || recipe->standardize);
}
