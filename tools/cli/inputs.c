#include "tools/cli/inputs.h"

#include <string.h>
#include <unistd.h>

#include "formats/flat/element.h"
#include "formats/npy/npz.h"

/* The length of NAME in NAME=FILE, or 0. Both may have '=' in them, so what exists decides. */
static size_t name_length(const loaded_model *model, const char *operand)
{
    for (size_t i = 0; i < model->info.input_count; i++) {
        size_t length = strlen(model->inputs[i].name);
        if (strncmp(operand, model->inputs[i].name, length) == 0 && operand[length] == '=')
            return length;
    }
    return strchr(operand, '=') && access(operand, F_OK) != 0 ? strcspn(operand, "=") : 0;
}

bool is_a_run_each(const cli *program, const loaded_model *model)
{
    const word_list *words = &program->options.words;
    size_t ordinary = 0;

    for (size_t i = 1; i < words->count; i++)
        if (name_length(model, words->items[i]))
            return false;
    for (size_t i = 0; i < model->info.input_count; i++)
        ordinary += !(model->inputs[i].flags & (INGOT_PORT_STATE | INGOT_PORT_DEFAULT));
    return ordinary == 1 && words->count > 2;
}

static bool is_given(const tensor_set *inputs, const char *name)
{
    for (size_t i = 0; i < inputs->count; i++)
        if (inputs->tensors[i].name && strcmp(inputs->tensors[i].name, name) == 0)
            return true;
    return false;
}

static bool is_wanted(const tensor_set *inputs, const ingot_port *port, uint32_t unwanted_flags)
{
    return !(port->flags & unwanted_flags) && !is_given(inputs, port->name);
}

static void name_unnamed(const loaded_model *model, uint32_t unwanted_flags, tensor_set *inputs)
{
    for (size_t i = 0; i < inputs->count; i++)
        for (size_t port = 0; !inputs->tensors[i].name && port < model->info.input_count; port++)
            if (is_wanted(inputs, &model->inputs[port], unwanted_flags))
                inputs->tensors[i].name = model->inputs[port].name;
}

/* A name of length 0 is left open. */
static ingot_status add_input(cli *program, const npz_member *member, tensor_set *inputs)
{
    const npy_array *array = &member->array;
    char *name = arena_allocate(&program->memory, member->name_length + 1, 1);
    void *data = name ? arena_take_block(&program->memory, array->bytes) : NULL;
    ingot_tensor tensor = {
        .type = array->type, .rank = array->shape.rank, .data = data, .bytes = array->bytes};

    if (!data)
        return INGOT_NO_MEMORY;
    npy_copy(array, data);
    memcpy(tensor.shape, array->shape.dims, sizeof tensor.shape);
    if (member->name_length)
        tensor.name = memcpy(name, member->name, member->name_length);
    return tensor_set_add(program, inputs, tensor);
}

/* numpy.savez calls the arrays that were given no name arr_0, arr_1 and so on. */
static bool is_positional(const loaded_model *model, const npz_member *member)
{
    for (size_t i = 0; i < model->info.input_count; i++)
        if (strlen(model->inputs[i].name) == member->name_length &&
            memcmp(model->inputs[i].name, member->name, member->name_length) == 0)
            return false;
    return member->name_length > 4 && memcmp(member->name, "arr_", 4) == 0;
}

/* `given` has the name from the command line, if there is one. */
static ingot_status add_file(cli *program, const loaded_model *model, const os_mapping *file,
                             npz_member given, tensor_set *inputs)
{
    ingot_error *error = &program->error;
    npz_reader reader;

    if (npy_has_magic(file->data, file->bytes)) {
        TRY(npy_read(file->data, file->bytes, &given.array, error));
        return add_input(program, &given, inputs);
    }
    if (!npz_has_magic(file->data, file->bytes))
        return FAIL(error, INGOT_BAD_INPUT, "%s",
                    file->bytes ? "not a .npy or .npz file" : "the file is empty");
    TRY(npz_open(file->data, file->bytes, &reader, error));
    if (given.name_length && reader.left != 1)
        return FAIL(error, INGOT_BAD_INPUT, "it has %llu arrays, and one input takes one",
                    (unsigned long long)reader.left);
    while (reader.left) {
        npz_member member;
        TRY(npz_next(&reader, &member, error));
        if (given.name_length || is_positional(model, &member))
            member = (npz_member){given.name, given.name_length, member.array};
        TRY(add_input(program, &member, inputs));
    }
    return INGOT_OK;
}

ingot_status read_inputs(cli *program, const loaded_model *model, size_t first, size_t end,
                         tensor_set *inputs)
{
    *inputs = (tensor_set){0};
    for (size_t i = first; i < end; i++) {
        const char *operand = program->options.words.items[i];
        npz_member given = {.name = operand, .name_length = name_length(model, operand)};
        const char *path = given.name_length ? operand + given.name_length + 1 : operand;
        os_mapping file = {0};

        TRY(os_map(path, &file, &program->error));

        ingot_status status = add_file(program, model, &file, given, inputs);
        os_unmap(&file);
        if (status != INGOT_OK) {
            report_prepend(&program->error, "%s: ", path);
            return status;
        }
    }
    /* Those with no name take the inputs that are left, in order; those with a default come last.
     */
    name_unnamed(model, INGOT_PORT_STATE | INGOT_PORT_DEFAULT, inputs);
    name_unnamed(model, INGOT_PORT_STATE, inputs);
    return INGOT_OK;
}

ingot_tensor example_shape(const cli *program, const ingot_port *port)
{
    const ingot_convert_options *options = &program->options.convert;
    ingot_tensor tensor = {.name = port->name, .type = port->type, .rank = port->rank};

    for (int axis = 0; axis < port->rank; axis++) {
        tensor.shape[axis] = port->shape[axis] < 0 ? 1 : port->shape[axis];
        for (size_t i = 0; port->symbols[axis] && i < options->fixed_size_count; i++)
            if (strcmp(port->symbols[axis], options->fixed_sizes[i].name) == 0)
                tensor.shape[axis] = options->fixed_sizes[i].size;
    }
    return tensor;
}

static ingot_status invent_input(cli *program, const ingot_port *port, ingot_tensor *tensor)
{
    uint32_t state = 1;
    size_t count = 0;

    *tensor = example_shape(program, port);

    tensor_shape shape = shape_of(tensor->rank, tensor->shape);
    if (!shape_count(&shape, &count))
        return FAIL(&program->error, INGOT_BAD_INPUT,
                    "input \"%s\" has no usable shape; give a file for it", port->name);

    char *data = arena_allocate(&program->memory, count, type_bytes(tensor->type, 1));
    if (!data)
        return INGOT_NO_MEMORY;
    for (size_t i = 0; i < count && type_is_float(tensor->type) && tensor->type != INGOT_F4E2M1;
         i++) {
        state = state * 1664525 + 1013904223;
        elements_convert(INGOT_F64, &(double){state / 0x1p32}, tensor->type,
                         data + type_bytes(tensor->type, i), 1);
    }
    tensor->data = data;
    tensor->bytes = type_bytes(tensor->type, count);
    return INGOT_OK;
}

ingot_status invent_inputs(cli *program, const loaded_model *model, tensor_set *inputs)
{
    for (size_t i = 0; i < model->info.input_count; i++) {
        ingot_tensor tensor;
        if (!is_wanted(inputs, &model->inputs[i], INGOT_PORT_STATE | INGOT_PORT_DEFAULT))
            continue;
        TRY(invent_input(program, &model->inputs[i], &tensor));
        TRY(tensor_set_add(program, inputs, tensor));
    }
    return INGOT_OK;
}
