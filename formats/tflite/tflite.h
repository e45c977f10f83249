/* The importer of TFLite (LiteRT) models. */
#ifndef INGOT_TFLITE_H
#define INGOT_TFLITE_H

#include "formats/source/import_options.h"

bool tflite_is_model(const void *data, size_t bytes);

/* Fills a graph that is empty. The bytes must outlive it. */
ingot_status tflite_import(model_graph *graph, const void *data, size_t bytes,
                           const import_options *options);

#endif
