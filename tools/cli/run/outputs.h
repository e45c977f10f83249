/* The outputs of a run, as `ingot run` lists, ranks and prints them. */
#ifndef INGOT_OUTPUTS_H
#define INGOT_OUTPUTS_H

#include "tools/cli/data/tensors.h"

/* Runs on the operands, and lists the outputs, with a sequence's elements as "NAME/0" and so on.
 * Their data lasts until the next run. */
ingot_status run_on_operands(cli *program, const loaded_model *model, word_list operands,
                             tensor_set *outputs);

typedef struct {
    double value;
    size_t index; /* in its row */
} ranked_element;

/* An output as rows of classes. */
typedef struct {
    const ingot_tensor *tensor;
    const loaded_model *model;
    const ingot_port *port; /* if it has labels, or else NULL */
    size_t count;
    size_t row_length;
    size_t top;      /* how many of each row to show by rank; 0 for none */
    bool is_classes; /* its elements are indices of labels */
} shown_output;

shown_output show_output(const cli *program, const loaded_model *model, const ingot_tensor *tensor);

/* Sorts the row that begins at `start`: the largest first, NaN last, and ties by position. */
void rank_row(const shown_output *shown, size_t start, ranked_element *row);

/* Of a place in a row; and of the class that an element holds. */
const char *label_at(const shown_output *shown, size_t index);
const char *label_held(const shown_output *shown, size_t element);

/* For people. */
ingot_status print_outputs(cli *program, const loaded_model *model, const tensor_set *outputs);

/* A line of JSON. `file` (what was run on) and `saved` (where the outputs went) may be NULL. */
ingot_status print_json_outputs(cli *program, const loaded_model *model, const tensor_set *outputs,
                                const char *file, const char *saved);
void print_json_failure(const char *file, const ingot_error *error);

/* An element of a type that is no float. */
void print_integer_element(const ingot_tensor *tensor, size_t index);

#endif
