#include "formats/hub/media/processor_file.h"

#include <math.h>
#include <string.h>

#include "formats/source/known_keys.h"
#include "formats/source/preprocessing.h"

const channel_statistics imagenet_statistics = {{0.485f, 0.456f, 0.406f}, {0.229f, 0.224f, 0.225f}};

void refuse_setting(const processor_file *file, const char *key, const char *expected)
{
    (void)GRAPH_FAIL(file->graph, INGOT_BAD_MODEL, "%s: expected %s for \"%s\"", file->name,
                     expected, key);
}

static void mark_key(const processor_file *file, json_text key)
{
    if (!*file->recipe->unsupported)
        text_append(file->recipe->unsupported, CHOICE_BYTES, "\"%.*s\" in %s", JSON_SHOW(key),
                    file->name);
}

void mark_unsupported(const processor_file *file, const char *key)
{
    mark_key(file, (json_text){key, strlen(key)});
}

bool has_only_known_keys(const processor_file *file, const char *known)
{
    const json_value *unknown = find_unknown_key(file->settings, known);

    if (unknown)
        mark_key(file, unknown->key);
    return !unknown;
}

uint32_t read_picture_side(const processor_file *file, const char *key, const json_value *value)
{
    int64_t side = 0;

    if (json_is_set(value) && !json_integer(value, 1, LONGEST_PICTURE_SIDE, &side))
        refuse_setting(file, key, "sides from 1 to 65536");
    return (uint32_t)side;
}

float read_finite_number(const processor_file *file, const char *key, const json_value *value)
{
    if (value->kind != JSON_NUMBER || !isfinite((float)value->number))
        refuse_setting(file, key, "numbers");
    return (float)value->number;
}

double read_crop_share(const processor_file *file, double fallback)
{
    const json_value *share = setting_of(file, "crop_pct");

    if (share->kind == JSON_NUMBER && share->number >= 0.01 && share->number <= 100)
        return share->number;
    if (json_is_set(share))
        refuse_setting(file, "crop_pct", "a share of the picture");
    return fallback;
}

uint32_t side_before_crop(uint32_t side, double share)
{
    return side ? (uint32_t)fmax(1, side / share) : 0;
}

void read_filter(const processor_file *file, const char *key, uint32_t fallback)
{
    static const uint32_t by_number[] = {INGOT_FILTER_NEAREST,  INGOT_FILTER_LANCZOS,
                                         INGOT_FILTER_BILINEAR, INGOT_FILTER_BICUBIC,
                                         INGOT_FILTER_BOX,      INGOT_FILTER_HAMMING};
    const json_value *value = setting_of(file, key);
    uint32_t *filter = &file->recipe->steps.filter;

    *filter = fallback;
    for (size_t i = 0; i < COUNT_OF(by_number); i++) {
        if (value->kind == JSON_NUMBER ? value->number == (double)i
                                       : json_is(value, filter_name(by_number[i]))) {
            *filter = by_number[i];
            return;
        }
    }
    if (json_is_set(value))
        mark_unsupported(file, key);
}

static void read_per_channel(const processor_file *file, const char *key, const float *fallback,
                             float *channels)
{
    const json_value *value = setting_of(file, key);
    bool is_list = value->kind == JSON_ARRAY;

    if (!json_is_set(value) && fallback) {
        memcpy(channels, fallback, 3 * sizeof *channels);
    } else if (!json_is_set(value) || (is_list && value->count != 1 && value->count != 3)) {
        mark_unsupported(file, key);
    } else {
        for (size_t i = 0; i < 3; i++)
            channels[i] = read_finite_number(
                file, key, is_list ? json_element(value, i % value->count) : value);
    }
}

void read_statistics(const processor_file *file, const char *mean, const char *deviation,
                     const channel_statistics *fallback)
{
    ingot_preprocessing *steps = &file->recipe->steps;

    read_per_channel(file, mean, fallback ? fallback->mean : NULL, steps->mean);
    read_per_channel(file, deviation, fallback ? fallback->deviation : NULL, steps->deviation);
    for (size_t i = 0; i < 3 && !*file->recipe->unsupported; i++)
        if (steps->deviation[i] == 0)
            refuse_setting(file, deviation, "numbers other than 0");
}
