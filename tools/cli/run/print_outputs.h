/* Printing a run's outputs: for people, or as a line of JSON. */
#ifndef INGOT_PRINT_OUTPUTS_H
#define INGOT_PRINT_OUTPUTS_H

#include "tools/cli/run/outputs.h"

ingot_status print_outputs(cli *program, const loaded_model *model, const tensor_set *outputs);

/* `file` is what was run on, and `saved` where the outputs went. Each may be NULL. */
ingot_status print_json_outputs(cli *program, const loaded_model *model, const tensor_set *outputs,
                                const char *file, const char *saved);
void print_json_failure(const char *file, const ingot_error *error);

/* An element of a type that is no float. */
void print_integer_element(const ingot_tensor *tensor, size_t index);

#endif
