/* The session in which a command runs its model. */
#ifndef INGOT_MODEL_SESSION_H
#define INGOT_MODEL_SESSION_H

#include "tools/cli/model/load.h"

/* With the command line's threads, kernels and seed. */
ingot_status create_session(cli *program, loaded_model *model);

#endif
