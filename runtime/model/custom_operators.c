/* Matches a model's custom nodes with the operators that its user supplies. */
#include <string.h>

#include "formats/base/report.h"
#include "formats/base/spare_fields.h"
#include "formats/flat/operator_list.h"
#include "runtime/model/model.h"

uint32_t model_custom_input_count(const flat_model *file, const flat_node *node)
{
    custom_attributes attributes = {0};

    memcpy(&attributes, file->attributes + node->attribute_offset,
           size_min(node->attribute_bytes, sizeof attributes));
    return attributes.input_count;
}

/* The name that a custom node asks for, or NULL if the node is malformed. */
static const char *custom_name(const flat_model *file, const flat_node *node)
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
        HAS_OPERATOR(OP_CUSTOM) && node->code == OP_CUSTOM ? custom_name(file, node) : NULL;

    return custom ? custom : op_signature_of(node->code)->name;
}

const ingot_custom_operator *model_find_custom(const open_model *model, const flat_node *node)
{
    const char *name = custom_name(&model->file, node);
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

        const char *name = custom_name(file, node);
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

ingot_status model_copy_custom(arena_call *call, const ingot_model_options *options,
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
        TRY(OPTIONS_CHECK(&copies[i], call->error));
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
