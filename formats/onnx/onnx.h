/* The ONNX importer. */
#ifndef INGOT_ONNX_H
#define INGOT_ONNX_H

#include "formats/graph/graph.h"
#include "formats/source/import_options.h"

/* Fills an empty graph. Its constants may point into `data`. */
ingot_status onnx_import(model_graph *graph, const void *data, size_t bytes,
                         const import_options *options);

#endif
