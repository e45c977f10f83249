/* ONNX's .pb files as inputs. */
#include "formats/onnx/onnx.h"
#include "formats/onnx/schema.h"
#include "formats/source/wrong_file.h"
#include "formats/wire/protobuf.h"
#include "tools/cli/input/readers.h"
#include "tools/cli/model/ports.h"
#include "tools/cli/options/values.h"
#include "tools/convert/files/paths.h"
#include "tools/convert/pipeline.h"

/* There is no signature, but a tensor starts with its sizes or its type, as no text does. A model
 * starts alike, and has a string where a tensor has its type. */
bool is_onnx_tensor(const void *data, size_t bytes)
{
    bool is_damaged = false;
    pb_bytes proto = {data, bytes, &is_damaged};
    pb_field field = {0};

    while (pb_next(&proto, &field) && field.number == TENSOR_DIMS)
        continue;
    return !is_damaged && field.number == TENSOR_TYPE && field.kind == PB_VARINT;
}

/* A container starts like a tensor too. It goes on with its elements, if with anything. */
bool holds_onnx_container(const input_file *file)
{
    bool is_damaged = false;
    pb_bytes proto = {file->data, file->bytes, &is_damaged};
    bool may_nest =
        file->port->flags & INGOT_PORT_OPTIONAL && file->port->flags & INGOT_PORT_SEQUENCE;

    if (!(file->port->flags & PORT_CONTAINER) || !is_onnx_tensor(file->data, file->bytes))
        return false;
    for (pb_field field; pb_next(&proto, &field);)
        if (field.number > TENSOR_TYPE)
            return field.number == CONTAINER_TENSOR ||
                   (field.number == CONTAINER_SEQUENCE && may_nest);
    return true;
}

const char *onnx_tensor_name(const input_file *file)
{
    bool is_damaged = false;
    pb_bytes name = pb_find((pb_bytes){file->data, file->bytes, &is_damaged}, TENSOR_NAME).bytes;

    return copy_word(file->program, (const char *)name.data, name.size);
}

/* A tensor's own name counts only if the model knows it, since it is often arbitrary. */
ingot_status list_onnx_tensor(const input_file *file, input_list *list)
{
    const char *name = onnx_tensor_name(file);
    input_file named = *file;

    if (!name)
        return INGOT_NO_MEMORY;
    if (!file->name && (find_input(file->model, name) || find_output(file->model, name)))
        named.name = name;
    return input_list_add(list, &named);
}

static ingot_status add_value(const input_file *file, const graph_value *value, tensor_set *set)
{
    ingot_tensor item = {.name = file->port->name,
                         .type = value->type,
                         .data = value->data,
                         .bytes = graph_value_bytes(value)};

    set_shape(&item, &value->shape);
    return tensor_set_add_copy(file->program, set, item);
}

static ingot_status read_values(const input_file *file, uint32_t container, tensor_set *set)
{
    arena_call *memory = &file->program->memory;
    model_source source = {
        .call = memory, .path = file->path, .folder = path_folder(memory, file->path)};
    conversion work;

    if (!source.folder)
        return INGOT_NO_MEMORY;
    pipeline_begin(&work, &source);

    value_list values = onnx_read_test_data(&work.graph, file->data, file->bytes, container);
    TRY(work.graph.status);
    if (!values.count)
        return tensor_set_add(
            file->program, set,
            (ingot_tensor){.name = file->port->name, .sequence_length = values.items ? 0 : -1});
    for (size_t i = 0; values.items && i < values.count; i++)
        TRY(add_value(file, values.items[i], set));
    return INGOT_OK;
}

ingot_status read_onnx_values(const input_file *file, bool is_input, tensor_set *set)
{
    if (file->bytes) /* an empty container may take none */
        TRY(refuse_as_input("the file", file->data, file->bytes, &file->program->error));
    TRY(read_values(file, file->port->flags & PORT_CONTAINER, set));
    if (is_input && set->tensors[set->count - 1].sequence_length < 0)
        set->count--;
    return INGOT_OK;
}

ingot_status read_onnx_tensor(const input_file *file, ingot_tensor *result)
{
    tensor_set one = {.tensors = result, .capacity = 1};

    return read_values(file, 0, &one);
}
