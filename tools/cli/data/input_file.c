#include "tools/cli/data/input_file.h"

#include "formats/flat/shape.h"

ingot_status input_file_open(input_file *file)
{
    os_mapping *mapping;

    TRY(arena_map(&file->program->memory, file->path, &mapping));
    file->data = mapping->data;
    file->bytes = mapping->bytes;
    return INGOT_OK;
}

ingot_status input_list_add(input_list *list, const input_file *file)
{
    input_file *copy = arena_allocate(&file->program->memory, 1, sizeof *copy);

    if (!copy)
        return INGOT_NO_MEMORY;
    *copy = *file;
    copy->next = NULL;
    *(list->last ? &list->last->next : &list->first) = copy;
    list->last = copy;
    return INGOT_OK;
}

void *allocate_elements(cli *program, ingot_tensor *tensor)
{
    tensor_shape shape = shape_of(tensor->rank, tensor->shape);
    size_t count = 0;

    if (!shape_count(&shape, &count)) {
        report(&program->error, INGOT_NO_MEMORY, "%s is too large",
               describe_tensor(tensor->type, &shape).text);
        return NULL;
    }
    tensor->bytes = type_bytes(tensor->type, count);

    void *data = arena_take_block(&program->memory, tensor->bytes);
    tensor->data = data;
    return data;
}
