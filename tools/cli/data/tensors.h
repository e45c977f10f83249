/* Lists of tensors, in the program's memory. */
#ifndef INGOT_DATA_TENSORS_H
#define INGOT_DATA_TENSORS_H

#include "formats/base/shape.h"
#include "tools/cli/model/load.h"

typedef struct {
    ingot_tensor *tensors;
    size_t count;
    size_t capacity;
} tensor_set;

void set_shape(ingot_tensor *tensor, const tensor_shape *shape);

ingot_status tensor_set_add(cli *program, tensor_set *set, ingot_tensor tensor);

/* The same with a copy of its data. */
ingot_status tensor_set_add_copy(cli *program, tensor_set *set, ingot_tensor tensor);

/* Adds an output of the last run: its one tensor, or a container's elements. */
ingot_status fetch_output(cli *program, const loaded_model *model, size_t index, tensor_set *set);

/* For messages: where the element at `index` lies, as "[1,0]". */
tensor_text describe_place(const tensor_shape *shape, size_t index);

#endif
