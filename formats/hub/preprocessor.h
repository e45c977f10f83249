/* How a picture or a sound is made ready, by the settings that are published with a model. Each
 * reader fills in what its file tells. Failures go to the graph, and name the file as `name`. */
#ifndef INGOT_PREPROCESSOR_H
#define INGOT_PREPROCESSOR_H

#include "formats/graph/listing.h"

#define TIMM_SETTINGS "pretrained_cfg"

/* The preprocessor_config.json of Transformers. */
void preprocessor_read(model_graph *graph, const char *name, const json_value *settings,
                       ingot_preprocessing *recipe);

/* The member TIMM_SETTINGS of timm's config.json. */
void preprocessor_read_timm(model_graph *graph, const char *name, const json_value *settings,
                            ingot_preprocessing *recipe);

#endif
