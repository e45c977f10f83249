/* The bridge to the user's operators. */
#ifndef INGOT_CONTROL_CUSTOM_H
#define INGOT_CONTROL_CUSTOM_H

#include "runtime/model/model.h"
#include "runtime/ops/core/operator.h"

/* Makes a session's instance of a node that passed model_check_custom. `tensors` has the session's
 * constants. The arena releases the instance's state. */
ingot_status custom_create(arena_call *call, const open_model *model, const flat_node *node,
                           const tensor *tensors, custom_instance **result);

#endif
