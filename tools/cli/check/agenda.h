/* Which of the expected tensors is compared with what, and in which order. */
#ifndef INGOT_AGENDA_H
#define INGOT_AGENDA_H

#include "formats/graph/graph.h"
#include "tools/cli/data/tensors.h"

typedef struct {
    const char *name;
    const char *operator_name; /* in the source, or NULL */
    tensor_set expected;
    const loaded_model *model; /* whose run gives it, */
    size_t output;             /* as this output */
} agenda_item;

typedef struct {
    agenda_item *items;
    size_t count;
    tensor_set rest; /* the expected tensors that no item has taken */
} agenda;

/* Starts one with no items. */
ingot_status agenda_begin(cli *program, const tensor_set *expected, agenda *list);

/* Adds an item for each of the model's outputs that is expected. */
ingot_status agenda_add_outputs(cli *program, agenda *list, const loaded_model *model);

/* Adds one for each inner tensor that is expected, in the order of execution. If there are any, it
 * loads the source again as `opened`, with those among its outputs. */
ingot_status agenda_add_inner(cli *program, agenda *list, const loaded_model *model,
                              const model_graph *source, loaded_model *opened);

/* Prints a line for each of the rest, and for each output with no item. Weights, and tensors that
 * no output needs, are then dropped; what stays names nothing. `source` is NULL if there is none.
 */
ingot_status agenda_report_rest(cli *program, agenda *list, const loaded_model *model,
                                const model_graph *source);

#endif
