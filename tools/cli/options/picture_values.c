/* The values of the options for pictures. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/source/preprocessing.h"
#include "tools/cli/options/values.h"

static ingot_preprocessing *recipe_of(cli *program)
{
    return &program->options.convert.preprocessing;
}

/* "N", which leaves `height` 0, or "WxH". */
static ingot_status read_sides(cli *program, const option_row *option, const char *value,
                               uint32_t *width, uint32_t *height)
{
    char *end = NULL;
    long long first = strtoll(value, &end, 10);
    bool is_pair = *end == 'x';
    long long second = is_pair ? strtoll(end + 1, &end, 10) : 1;

    if (*end || first < 1 || first > LONGEST_PICTURE_SIDE || second < 1 ||
        second > LONGEST_PICTURE_SIDE)
        return USAGE_ERROR(program, "%s takes %s, with sides from 1 to %d, not \"%s\"",
                           option->name, option->value, LONGEST_PICTURE_SIDE, value);
    *width = (uint32_t)first;
    *height = is_pair ? (uint32_t)second : 0;
    return INGOT_OK;
}

ingot_status take_resize(cli *program, const option_row *option, const char *value)
{
    ingot_preprocessing *recipe = recipe_of(program);
    uint32_t first = 0;

    TRY(read_sides(program, option, value, &first, &recipe->resize_height));
    recipe->resize_width = recipe->resize_height ? first : 0;
    recipe->shorter_side = recipe->resize_height ? 0 : first;
    return INGOT_OK;
}

ingot_status take_crop(cli *program, const option_row *option, const char *value)
{
    ingot_preprocessing *recipe = recipe_of(program);

    TRY(read_sides(program, option, value, &recipe->crop_width, &recipe->crop_height));
    if (!recipe->crop_height)
        recipe->crop_height = recipe->crop_width;
    return INGOT_OK;
}

/* The placeholders of these two list the constants in their order. */
ingot_status take_filter(cli *program, const option_row *option, const char *value)
{
    return read_choice(program, option, value, &recipe_of(program)->filter);
}

ingot_status take_color_order(cli *program, const option_row *option, const char *value)
{
    return read_choice(program, option, value, &recipe_of(program)->color_order);
}

/* A number or a fraction, such as 1/255. It moves `text` past it. */
static bool read_real(const char **text, float *result)
{
    const char *start = *text;
    char *end = NULL;
    double number = strtod(start, &end);

    if (end != start && *end == '/')
        number /= strtod(end + 1, &end);
    *result = (float)number;
    *text = end;
    return end != start && isfinite(*result);
}

ingot_status take_scale(cli *program, const option_row *option, const char *value)
{
    float *scale = &recipe_of(program)->scale;
    const char *rest = value;

    if (!read_real(&rest, scale) || *rest || *scale == 0)
        return USAGE_ERROR(program, "%s takes a number other than 0, or a fraction, not \"%s\"",
                           option->name, value);
    return INGOT_OK;
}

static ingot_status read_channels(cli *program, const option_row *option, const char *value,
                                  float *channels)
{
    const char *rest = value;
    bool is_valid = read_real(&rest, &channels[0]);
    bool has_three = is_valid && *rest;

    for (int i = 1; i < 3; i++) {
        channels[i] = channels[0];
        if (has_three && is_valid)
            is_valid = *rest++ == ',' && read_real(&rest, &channels[i]);
    }
    if (!is_valid || *rest)
        return USAGE_ERROR(program, "%s takes one number, or three with commas, not \"%s\"",
                           option->name, value);
    return INGOT_OK;
}

ingot_status take_mean(cli *program, const option_row *option, const char *value)
{
    ingot_preprocessing *recipe = recipe_of(program);

    for (int i = 0; i < 3; i++) /* so that a mean of 0 counts as given */
        recipe->deviation[i] = recipe->deviation[i] == 0 ? 1 : recipe->deviation[i];
    return read_channels(program, option, value, recipe->mean);
}

ingot_status take_deviation(cli *program, const option_row *option, const char *value)
{
    float *deviation = recipe_of(program)->deviation;

    TRY(read_channels(program, option, value, deviation));
    if (deviation[0] == 0 || deviation[1] == 0 || deviation[2] == 0)
        return USAGE_ERROR(program, "%s divides, and so cannot be 0", option->name);
    return INGOT_OK;
}

ingot_status take_range(cli *program, const option_row *option, const char *value)
{
    const char *rest = value;
    float low = 0;
    float high = 0;

    if (!read_real(&rest, &low) || *rest++ != ',' || !read_real(&rest, &high) || *rest ||
        low == high)
        return USAGE_ERROR(program, "%s takes two numbers that differ, as in 0,255, not \"%s\"",
                           option->name, value);
    program->options.range = (value_range){low, high};
    return INGOT_OK;
}
