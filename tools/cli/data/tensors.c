#include "tools/cli/data/tensors.h"

#include <string.h>

void set_shape(ingot_tensor *tensor, const tensor_shape *shape)
{
    tensor->rank = shape->rank;
    memcpy(tensor->shape, shape->dims, sizeof tensor->shape);
}

ingot_status tensor_set_add(cli *program, tensor_set *set, ingot_tensor tensor)
{
    if (set->count == set->capacity) {
        size_t capacity = 2 * set->capacity + 4;
        ingot_tensor *larger = arena_allocate(&program->memory, capacity, sizeof *larger);
        if (!larger)
            return INGOT_NO_MEMORY;
        if (set->count)
            memcpy(larger, set->tensors, set->count * sizeof *larger);
        *set = (tensor_set){larger, set->count, capacity};
    }
    set->tensors[set->count++] = tensor;
    return INGOT_OK;
}

ingot_status tensor_set_add_copy(cli *program, tensor_set *set, ingot_tensor tensor)
{
    void *data = arena_take_block(&program->memory, tensor.bytes);

    if (!data)
        return INGOT_NO_MEMORY;
    tensor.data = tensor.bytes ? memcpy(data, tensor.data, tensor.bytes) : data;
    return tensor_set_add(program, set, tensor);
}

ingot_status fetch_output(cli *program, const loaded_model *model, size_t index, tensor_set *set)
{
    const ingot_tensor *first = &model->results[index];
    size_t start = set->count;

    if (!(model->outputs[index].flags & PORT_CONTAINER))
        return tensor_set_add(program, set, *first);
    for (int64_t i = 0; i < first->sequence_length; i++)
        TRY(tensor_set_add(program, set, (ingot_tensor){.name = first->name}));
    if (set->count == start)
        return INGOT_OK;
    return ingot_session_outputs(model->session, set->tensors + start, set->count - start,
                                 &program->error);
}

tensor_text describe_place(const tensor_shape *shape, size_t index)
{
    tensor_text place = {"["};

    for (int axis = 0; axis < shape->rank; axis++)
        text_append(place.text, sizeof place.text, "%s%zu", axis ? "," : "",
                    index / shape_product(shape, axis + 1, shape->rank) %
                        (size_t)shape->dims[axis]);
    text_append(place.text, sizeof place.text, "]");
    return place;
}
