/* The names of a classifier's classes, from the config.json that is published with it. */
#ifndef INGOT_MEDIA_CLASS_NAMES_H
#define INGOT_MEDIA_CLASS_NAMES_H

#include "formats/source/listing.h"

/* None if it has none, or only numbers or such as "LABEL_0". Failures go to the graph, and name
 * `name`. */
label_list class_names_read(model_graph *graph, const char *name, const json_value *config);

#endif
