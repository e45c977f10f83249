/* Stores with a model how its inputs are made ready, and what its classes are called. */
#ifndef INGOT_ANNOTATE_H
#define INGOT_ANNOTATE_H

#include "formats/graph/graph.h"
#include "tools/convert/ingot_convert.h"
#include "tools/convert/source.h"

/* From the options, and where they are silent from the settings beside the source. */
ingot_status annotate_graph(model_graph *graph, const model_source *source,
                            const ingot_convert_options *options);

/* The places that an output's labels would name: those of its last axis, though classes may also
 * come as [N,1000,1,1]. Negative if that is not known. */
int64_t class_count_of(const tensor_shape *shape);

/* Reports that so many labels suit no output. `classes` is the first output's class_count_of. */
ingot_status refuse_labels(size_t count, const char *output, int64_t classes, ingot_error *error);

#endif
