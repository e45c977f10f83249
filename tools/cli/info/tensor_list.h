/* ingot info --tensors */
#ifndef INGOT_TENSOR_LIST_H
#define INGOT_TENSOR_LIST_H

#include "tools/cli/model/load.h"

/* Prints the inner tensors of a source that the outputs need, in the source's order. */
ingot_status print_tensor_list(cli *program, const loaded_model *model);

#endif
