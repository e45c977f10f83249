/* What is said of a model's ports after importing: preprocessing, labels and state. */
#ifndef INGOT_ANNOTATE_H
#define INGOT_ANNOTATE_H

#include "formats/source/importers.h"
#include "tools/convert/ingot_convert.h"

/* Preprocessing and labels: from the options, or else from the settings beside the source. */
ingot_status annotate_graph(model_graph *graph, const import_source *source,
                            const ingot_convert_options *options);

/* Marks inputs as state, which each run takes from an output of the run before. */
ingot_status tie_states(model_graph *graph, const ingot_state_link *states, size_t count);

#endif
