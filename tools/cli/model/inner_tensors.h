/* The tensors inside the source that the command line names. */
#ifndef INGOT_MODEL_INNER_TENSORS_H
#define INGOT_MODEL_INNER_TENSORS_H

#include "formats/source/inventory.h"
#include "tools/cli/model/load.h"

/* NULL if the model's inner tensors can be had; or else a static text that tells why not. */
const char *inner_tensor_obstacle(const loaded_model *model);

/* Reads the source again, with no passes, for its `source_tensors`. The graph lasts as long as the
 * program's memory. */
ingot_status import_inner_tensors(cli *program, const model_graph **graph);

#endif
