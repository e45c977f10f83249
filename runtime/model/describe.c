/* What a caller can ask about a model. */
#include "formats/base/report.h"
#include "formats/flat/operator_list.h"
#include "runtime/memory/arena.h"
#include "runtime/model/model.h"

enum { WHOLE_MODEL = FLAT_SECTION_COUNT };

static ingot_model_info summarize(const flat_model *file)
{
    return (ingot_model_info){.format_version = file->header->version,
                              .input_count = (uint32_t)file->counts[FLAT_INPUTS],
                              .output_count = (uint32_t)file->counts[FLAT_OUTPUTS],
                              .node_count = (uint32_t)file->counts[FLAT_NODES],
                              .metadata_count = (uint32_t)file->counts[FLAT_METADATA],
                              .file_bytes = file->header->file_bytes,
                              .weight_bytes = file->counts[FLAT_WEIGHTS],
                              .parameter_count = file->header->parameter_count};
}

static ingot_node_info describe_node(const flat_model *file, const flat_node *node)
{
    return (ingot_node_info){.name = file->strings + node->name,
                             .operator_name = model_operator_name(file, node)};
}

/* Fills `result` with the description of one record of a section. */
static ingot_status read_record(const flat_model *file, int section, size_t index, void *result,
                                ingot_error *error)
{
    if (!result)
        return FAIL(error, INGOT_BAD_ARGUMENT, "the place for the description is NULL");
    if (section != WHOLE_MODEL && section != FLAT_PREPROCESSING && index >= file->counts[section])
        return FAIL(error, INGOT_BAD_ARGUMENT, "index %zu is out of range: there are %zu", index,
                    file->counts[section]);
    switch (section) {
    case FLAT_INPUTS:
        *(ingot_port *)result = flat_describe_port(file, &file->inputs[index]);
        break;
    case FLAT_OUTPUTS:
        *(ingot_port *)result = flat_describe_port(file, &file->outputs[index]);
        break;
    case FLAT_NODES:
        *(ingot_node_info *)result = describe_node(file, &file->nodes[index]);
        break;
    case FLAT_METADATA:
        *(ingot_metadata *)result =
            (ingot_metadata){.key = file->strings + file->metadata[index].key,
                             .value = file->strings + file->metadata[index].value};
        break;
    case FLAT_PREPROCESSING:
        *(ingot_preprocessing *)result =
            file->counts[section] ? *file->preprocessing : (ingot_preprocessing){0};
        break;
    default:
        *(ingot_model_info *)result = summarize(file);
    }
    return INGOT_OK;
}

static ingot_status describe(ingot_model handle, int section, size_t index, void *result,
                             ingot_error *error)
{
    const open_model *model = handle.object;
    arena_call call;

    TRY(arena_enter(&call, handle.arena, handle.generation, NULL, error));
    return arena_leave(&call, read_record(&model->file, section, index, result, error));
}

ingot_status ingot_model_describe(ingot_model model, ingot_model_info *info, ingot_error *error)
{
    return describe(model, WHOLE_MODEL, 0, info, error);
}

ingot_status ingot_model_input(ingot_model model, size_t index, ingot_port *port,
                               ingot_error *error)
{
    return describe(model, FLAT_INPUTS, index, port, error);
}

ingot_status ingot_model_output(ingot_model model, size_t index, ingot_port *port,
                                ingot_error *error)
{
    return describe(model, FLAT_OUTPUTS, index, port, error);
}

ingot_status ingot_model_node(ingot_model model, size_t index, ingot_node_info *info,
                              ingot_error *error)
{
    return describe(model, FLAT_NODES, index, info, error);
}

ingot_status ingot_model_metadata(ingot_model model, size_t index, ingot_metadata *entry,
                                  ingot_error *error)
{
    return describe(model, FLAT_METADATA, index, entry, error);
}

ingot_status ingot_model_preprocessing(ingot_model model, ingot_preprocessing *recipe,
                                       ingot_error *error)
{
    return describe(model, FLAT_PREPROCESSING, 0, recipe, error);
}

static ingot_status read_label(const flat_model *file, size_t output, size_t index,
                               const char **label, ingot_error *error)
{
    ingot_port port;

    TRY(read_record(file, FLAT_OUTPUTS, output, label ? &port : NULL, error));
    if (index >= port.label_count)
        return FAIL(error, INGOT_BAD_ARGUMENT, "index %zu is out of range: there are %u labels",
                    index, (unsigned)port.label_count);
    *label = file->strings + file->labels[file->outputs[output].first_label + index];
    return INGOT_OK;
}

ingot_status ingot_model_label(ingot_model handle, size_t output, size_t index, const char **label,
                               ingot_error *error)
{
    const open_model *model = handle.object;
    arena_call call;

    TRY(arena_enter(&call, handle.arena, handle.generation, NULL, error));
    return arena_leave(&call, read_label(&model->file, output, index, label, error));
}
