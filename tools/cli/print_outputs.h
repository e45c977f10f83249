/* Printing a run's outputs for people. */
#ifndef INGOT_PRINT_OUTPUTS_H
#define INGOT_PRINT_OUTPUTS_H

#include "tools/cli/tensors.h"

ingot_status print_outputs(cli *program, const loaded_model *model, const tensor_set *outputs);

#endif
