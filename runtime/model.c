/* Opening a model. */
#include "runtime/model.h"

#include <string.h>

#include "formats/flat/operator_list.h"
#include "formats/flat/report.h"
#include "runtime/arena.h"
#include "runtime/options.h"

enum { MODEL_BYTES = INGOT_MODEL_BYTES(sizeof(void *)) };

_Static_assert(sizeof(open_model) <= MODEL_BYTES, "ingot.h tells the size of a model");

const char *ingot_version(void)
{
    return INGOT_VERSION;
}

uint32_t model_custom_input_count(const flat_model *file, const flat_node *node)
{
    custom_attributes attributes = {0};

    memcpy(&attributes, file->attributes + node->attribute_offset,
           size_min(node->attribute_bytes, sizeof attributes));
    return attributes.input_count;
}

const char *model_custom_name(const flat_model *file, const flat_node *node)
{
    uint32_t input_count = model_custom_input_count(file, node);
    const uint32_t *links = file->links + node->first_link;
    size_t first_constant = file->counts[FLAT_INPUTS];

    if (input_count >= node->input_count)
        return NULL;
    for (uint32_t i = input_count; i < node->input_count; i++)
        if (links[i] < first_constant || links[i] >= file->first_computed)
            return NULL;
    return file->strings + file->constants[links[input_count] - first_constant].name;
}

const char *model_operator_name(const flat_model *file, const flat_node *node)
{
    const char *custom =
        HAS_OPERATOR(OP_CUSTOM) && node->code == OP_CUSTOM ? model_custom_name(file, node) : NULL;

    return custom ? custom : op_signature_of(node->code)->name;
}

const ingot_custom_operator *model_find_custom(const open_model *model, const flat_node *node)
{
    const char *name = model_custom_name(&model->file, node);
    const ingot_custom_operator *found = NULL;

    if (!name)
        return NULL;

    const char *dot = strrchr(name, '.');
    for (size_t i = 0; i < model->operator_count; i++) {
        const ingot_custom_operator *each = &model->operators[i];
        if (strcmp(each->name, name) == 0)
            return each;
        if (!found && dot && strcmp(each->name, dot + 1) == 0)
            found = each;
    }
    return found;
}

ingot_status model_check_custom(const open_model *model, ingot_error *error)
{
    const flat_model *file = &model->file;
    ingot_status status = INGOT_OK;

    for (size_t i = 0; HAS_OPERATOR(OP_CUSTOM) && i < file->counts[FLAT_NODES]; i++) {
        const flat_node *node = &file->nodes[i];
        if (node->code != OP_CUSTOM || model_find_custom(model, node))
            continue;

        const char *name = model_custom_name(file, node);
        char quoted[128] = "";
        if (!name)
            return FAIL(error, INGOT_BAD_MODEL, "damaged: custom node %zu has no name", i);
        if (status == INGOT_OK)
            status = FAIL(error, INGOT_UNSUPPORTED, "custom operators that were not supplied:");
        text_append(quoted, sizeof quoted, " \"%s\"", name);
        if (error && !strstr(error->message, quoted))
            report_append(error, "%s", quoted);
    }
    return status;
}

static ingot_status copy_operators(arena_call *call, const ingot_model_options *options,
                                   open_model *model)
{
    size_t count = options->operator_count;

    if (count && !options->operators)
        return FAIL(call->error, INGOT_BAD_ARGUMENT, "the custom operators are NULL");

    ingot_custom_operator *copies = arena_allocate(call, count, sizeof *copies);
    if (!copies)
        return INGOT_NO_MEMORY;
    for (size_t i = 0; i < count; i++) {
        copies[i] = options->operators[i];
        if (!copies[i].name || !copies[i].shape || !copies[i].run)
            return FAIL(call->error, INGOT_BAD_ARGUMENT,
                        "custom operator %zu needs a name, a shape callback and a run callback", i);

        size_t bytes = strlen(copies[i].name) + 1;
        char *name = arena_allocate(call, bytes, 1);
        if (!name)
            return INGOT_NO_MEMORY;
        copies[i].name = memcpy(name, copies[i].name, bytes);
    }
    model->operators = copies;
    model->operator_count = count;
    return INGOT_OK;
}

static ingot_status load(arena_call *call, const void *data, size_t bytes,
                         const ingot_model_options *given, ingot_model *handle)
{
    ingot_model_options options = given ? *given : (ingot_model_options){0};
    open_model *model = arena_allocate(call, 1, MODEL_BYTES);

    if (!model)
        return INGOT_NO_MEMORY;
    TRY(OPTIONS_CHECK(&options, call->error));
    if (options.copy && bytes) {
        void *copy = arena_take_block(call, bytes);
        if (!copy)
            return INGOT_NO_MEMORY;
        data = memcpy(copy, data, bytes);
    }
    TRY(flat_open(data, bytes, &model->file, call->error));
    if (options.verify_weights)
        TRY(flat_verify_weights(&model->file, call->error));
    if (HAS_OPERATOR(OP_CUSTOM))
        TRY(copy_operators(call, &options, model));
    if (!options.allow_missing_operators)
        TRY(model_check_custom(model, call->error));
    *handle = (ingot_model){call->arena, call->generation, model};
    return INGOT_OK;
}

static ingot_status load_file(arena_call *call, const char *path,
                              const ingot_model_options *options, ingot_model *handle)
{
    os_mapping *mapping = NULL;

    TRY(arena_map(call, path, &mapping));

    ingot_status status = load(call, mapping->data, mapping->bytes, options, handle);
    if (status != INGOT_OK)
        report_prepend(call->error, "%s: ", path);
    if (options && options->copy)
        os_unmap(mapping);
    return status;
}

static ingot_status load_from(arena_call *call, const model_origin *origin,
                              const ingot_model_options *options, ingot_model *handle)
{
    if (origin->path && !HAS_OS)
        return FAIL(call->error, INGOT_UNSUPPORTED, "this build has no files");
    if (origin->path)
        return load_file(call, origin->path, options, handle);
    if (!origin->data)
        return FAIL(call->error, INGOT_BAD_ARGUMENT, "the model's path or data is NULL");
    if (origin->owner)
        TRY(arena_depend_on(call, origin->owner, origin->generation));
    return load(call, origin->data, origin->bytes, options, handle);
}

ingot_status model_create(ingot_arena *arena, model_origin origin,
                          const ingot_model_options *options, ingot_model *handle,
                          ingot_error *error)
{
    ingot_model made = {0};
    arena_call call;

    if (!handle)
        return FAIL(error, INGOT_BAD_ARGUMENT, "the place for the model's handle is NULL");
    *handle = made;
    TRY(arena_begin(&call, arena, error));
    TRY(arena_leave(&call, load_from(&call, &origin, options, &made)));
    *handle = made;
    return INGOT_OK;
}

ingot_status ingot_model_open(ingot_arena *arena, const char *path,
                              const ingot_model_options *options, ingot_model *model,
                              ingot_error *error)
{
    return model_create(arena, (model_origin){.path = path}, options, model, error);
}

ingot_status ingot_model_from_memory(ingot_arena *arena, const void *data, size_t bytes,
                                     const ingot_model_options *options, ingot_model *model,
                                     ingot_error *error)
{
    return model_create(arena, (model_origin){.data = data, .bytes = bytes}, options, model, error);
}
