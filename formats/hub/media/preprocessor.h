/* The settings that are published with a model: its preprocessing, and its classes' names.
 *
 * Settings that are damaged fail the graph, in words that name the file as `name`. Those that are
 * sound, but that no ingot_preprocessing can hold, do not: the model is still good for arrays. */
#ifndef INGOT_MEDIA_PREPROCESSOR_H
#define INGOT_MEDIA_PREPROCESSOR_H

#include "formats/source/listing.h"

typedef struct {
    ingot_preprocessing steps;
    char unsupported[CHOICE_BYTES]; /* the first step that `steps` lacks, and its file; or "" */
} published_recipe;

/* The preprocessor_config.json of Transformers. If it names no class, the model's `config` does. */
published_recipe preprocessor_read(model_graph *graph, const char *name, const json_value *settings,
                                   const json_value *config);

/* Whether a config.json may be timm's, and so is worth parsing; and once parsed, whether it is. */
bool may_be_timm_config(member_bytes file);
bool is_timm_config(const json_value *config);

published_recipe timm_config_read(model_graph *graph, const char *name, const json_value *config);

/* The names of the classes in a config.json. None if they are only numbers, or like "LABEL_0". */
label_list class_names_read(model_graph *graph, const char *name, const json_value *config);

#endif
