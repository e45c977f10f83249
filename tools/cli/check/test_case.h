/* The data that `ingot check` is given: inputs, and the tensors that they should lead to. */
#ifndef INGOT_TEST_CASE_H
#define INGOT_TEST_CASE_H

#include "tools/cli/data/tensors.h"

typedef struct {
    tensor_set inputs;
    tensor_set expected; /* by name; an empty container is one with no type */
} test_case;

/* Reads the operands: an ONNX test_data_set folder, or files as `ingot run` takes them. */
ingot_status read_case(cli *program, const loaded_model *model, test_case *test);

/* Moves the tensors of a name from one set to another. Those of a sequence may also be called
 * NAME/0, NAME/1 and so on, as `ingot run` saves them, and then get the plain name. */
ingot_status move_named(cli *program, tensor_set *from, const char *name, bool is_sequence,
                        tensor_set *to);

#endif
