/* Reading the kinds of value that Transformers' and timm's settings share. */
#ifndef INGOT_MEDIA_PROCESSOR_FILE_H
#define INGOT_MEDIA_PROCESSOR_FILE_H

#include "formats/hub/media/preprocessor.h"

typedef struct {
    model_graph *graph;
    const char *name;
    const json_value *settings;
    published_recipe *recipe;
} processor_file;

typedef struct {
    float mean[3];
    float deviation[3];
} channel_statistics;

extern const channel_statistics imagenet_statistics;

static inline const json_value *setting_of(const processor_file *file, const char *key)
{
    return json_member(file->settings, key);
}

/* For a damaged value. It fails the graph. */
void refuse_setting(const processor_file *file, const char *key, const char *expected);

/* For a step that a recipe cannot hold. Only the first is remembered. */
void mark_unsupported(const processor_file *file, const char *key);

/* Marks the first key that is not in the list, which is as in known_keys.h. False if there is one.
 */
bool has_only_known_keys(const processor_file *file, const char *known);

/* `value` lies at or under `key`. 0 if it is not set. */
uint32_t read_picture_side(const processor_file *file, const char *key, const json_value *value);

float read_finite_number(const processor_file *file, const char *key, const json_value *value);

/* "crop_pct": the share of the resized side that the crop keeps. */
double read_crop_share(const processor_file *file, double fallback);

/* The side to resize to, so that `side` is that share of it. */
uint32_t side_before_crop(uint32_t side, double share);

/* By Pillow's number or name. */
void read_filter(const processor_file *file, const char *key, uint32_t fallback);

/* With no `fallback`, both keys must be set. */
void read_statistics(const processor_file *file, const char *mean, const char *deviation,
                     const channel_statistics *fallback);

#endif
