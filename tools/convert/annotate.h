/* Stores with a model how its inputs are made ready, and what its classes are called. */
#ifndef INGOT_ANNOTATE_H
#define INGOT_ANNOTATE_H

#include "formats/source/importers.h"
#include "tools/convert/ingot_convert.h"

/* From the options, and where they are silent from the settings beside the source. */
ingot_status annotate_graph(model_graph *graph, const import_source *source,
                            const ingot_convert_options *options);

#endif
