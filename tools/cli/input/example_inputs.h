/* Inputs that are made up, for describing and timing a model. */
#ifndef INGOT_INPUT_EXAMPLE_INPUTS_H
#define INGOT_INPUT_EXAMPLE_INPUTS_H

#include "tools/cli/data/tensors.h"

/* A free size is that of --dim, or else of the preprocessing, or the model's default, or 1. */
ingot_tensor example_shape(const cli *program, const loaded_model *model, const ingot_port *port);

/* Adds the inputs that are missing, in their example shapes: noise for floats, or else zeros. */
ingot_status invent_inputs(cli *program, const loaded_model *model, tensor_set *inputs);

#endif
