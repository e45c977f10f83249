/* The Core ML importer. */
#ifndef INGOT_COREML_H
#define INGOT_COREML_H

#include "formats/source/import_options.h"

/* Whether the bytes hold a kind of Core ML model. */
bool coreml_is_model(const void *data, size_t bytes);

/* Fills an empty graph. Its constants may point into `data`. */
ingot_status coreml_import(model_graph *graph, const void *data, size_t bytes,
                           const import_options *options);

#endif
