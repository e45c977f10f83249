/* Opening the model that the command line names. */
#ifndef INGOT_LOAD_H
#define INGOT_LOAD_H

#include "tools/cli/cli.h"

typedef struct {
    ingot_model handle;
    ingot_model_info info;
    size_t converted_bytes; /* of the arena, which a model from a .ingot file would not take */
    ingot_port *inputs;
    ingot_port *outputs;
    ingot_tensor *results; /* one for each output, named */
    ingot_session session;
} loaded_model;

/* Opens a .ingot file, or converts a source in memory, with the plug-ins' operators. A model that
 * is only `to_describe` may lack some. */
ingot_status load_model(cli *program, bool to_describe, loaded_model *model);

ingot_status start_session(cli *program, loaded_model *model);

#endif
