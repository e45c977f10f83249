/* Converting for a small machine: what that asks of a model, and what the model costs there. */
#ifndef INGOT_TARGET_H
#define INGOT_TARGET_H

#include "tools/convert/firmware/rehearse.h"
#include "tools/convert/ingot_convert.h"

#define THIS_MACHINE "host"

const char *target_name(size_t index); /* NULL past the last */
ingot_status target_check_name(const char *name, ingot_error *error);

/* flat_lay_out, without the nodes' names and with a plan. It tells the costs to `options->note`. */
ingot_status target_lay_out(arena_call *call, model_graph *graph,
                            const ingot_convert_options *options, flat_image *image,
                            target_costs *costs);

#endif
