/* Marks inputs as state, which each run takes from an output of the run before. */
#ifndef INGOT_TIE_STATES_H
#define INGOT_TIE_STATES_H

#include "formats/graph/graph.h"
#include "tools/convert/ingot_convert.h"

ingot_status tie_states(model_graph *graph, const ingot_state_link *states, size_t count);

#endif
