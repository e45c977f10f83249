/* Where the caller's tensors meet the model's inputs and outputs. */
#include <string.h>

#include "runtime/session.h"

typedef struct {
    const char *kind;
    const flat_port *ports;
    size_t count;
} port_list;

static port_list outputs_of(const flat_model *file)
{
    return (port_list){"output", file->outputs, file->counts[FLAT_OUTPUTS]};
}

static ingot_status find_port(const flat_model *file, port_list list, const char *name,
                              size_t position, const flat_port **port, ingot_error *error)
{
    /* The search starts at the same position, where the name most likely is. */
    for (size_t i = 0; i < list.count; i++) {
        *port = &list.ports[(position + i) % list.count];
        if (name ? strcmp(name, file->strings + (*port)->name) == 0 : position < list.count)
            return INGOT_OK;
    }
    if (name)
        report(error, INGOT_BAD_INPUT, "no %s is named \"%s\"; the model has", list.kind, name);
    else
        report(error, INGOT_BAD_INPUT, "too many %ss; the model has", list.kind);
    for (size_t i = 0; i < list.count; i++)
        report_append(error, "%s \"%s\"", i ? "," : "", file->strings + list.ports[i].name);
    report_append(error, "%s", list.count ? "" : " none");
    return INGOT_BAD_INPUT;
}

static bool suits(const flat_model *file, const flat_port *port, const ingot_tensor *input)
{
    if (input->type != port->type || (port->rank >= 0 && input->rank != port->rank))
        return false;
    for (int axis = 0; axis < port->rank; axis++) {
        int64_t declared = file->dims[port->first_dim + (uint32_t)axis];
        if (declared >= 0 && declared != input->shape[axis])
            return false;
    }
    return true;
}

static ingot_status report_mismatch(const flat_model *file, const flat_port *record,
                                    const ingot_tensor *input, ingot_error *error)
{
    ingot_port port = flat_describe_port(file, record);
    tensor_shape shape = shape_of(input->rank, input->shape);

    report(error, INGOT_BAD_INPUT, "expected %s[%s", ingot_type_name(port.type),
           port.rank < 0 ? "..." : "");
    for (int axis = 0; axis < port.rank; axis++) {
        report_append(error, "%s", axis ? "," : "");
        if (port.shape[axis] >= 0)
            report_append(error, "%lld", (long long)port.shape[axis]);
        else
            report_append(error, "%s", port.symbols[axis] ? port.symbols[axis] : "?");
    }
    report_append(error, "], got %s", describe_tensor(input->type, &shape).text);
    return INGOT_BAD_INPUT;
}

static bool overlaps_workspace(const open_session *session, const void *data, size_t bytes)
{
    uintptr_t start = (uintptr_t)data;
    uintptr_t workspace = (uintptr_t)session->workspace;

    return bytes && start < workspace + session->workspace_bytes && workspace < start + bytes;
}

static ingot_status check_data(const open_session *session, const ingot_tensor *input,
                               const tensor *x, ingot_error *error)
{
    if (input->bytes != tensor_bytes(x))
        return FAIL(error, INGOT_BAD_INPUT, "%s takes %zu bytes, got %zu", tensor_name(x).text,
                    tensor_bytes(x), input->bytes);
    if (input->bytes && !input->data)
        return FAIL(error, INGOT_BAD_INPUT, "its data is NULL");
    if (input->bytes && (uintptr_t)input->data % element_bytes(x))
        return FAIL(error, INGOT_BAD_INPUT, "its data needs an alignment of %zu", element_bytes(x));
    if (overlaps_workspace(session, input->data, input->bytes))
        return FAIL(error, INGOT_BAD_INPUT,
                    "its data lies in the session's workspace, which the run overwrites; give the "
                    "output that it came from a buffer");
    return INGOT_OK;
}

static ingot_status take_input(open_session *session, const flat_port *port,
                               const ingot_tensor *input, bool with_data, ingot_error *error)
{
    tensor *slot = &session->tensors[port->tensor];

    if (slot->data)
        return FAIL(error, INGOT_BAD_INPUT, "given twice");
    if (input->rank < 0 || input->rank > INGOT_MAX_RANK)
        return FAIL(error, INGOT_BAD_INPUT, "rank %d, but the limit is %d", (int)input->rank,
                    INGOT_MAX_RANK);
    if (!suits(session->file, port, input))
        return report_mismatch(session->file, port, input, error);

    tensor x = {.type = port->type, .shape = shape_of(input->rank, input->shape)};
    if (!shape_count(&x.shape, &x.count))
        return FAIL(error, INGOT_BAD_INPUT, "%s has a negative size, or too many elements",
                    tensor_name(&x).text);
    if (with_data)
        TRY(check_data(session, input, &x, error));
    if (!shapes_equal(&x.shape, &slot->shape))
        session->is_plan_reusable = false;
    /* Where there is nothing to read, any pointer will do to mark the input as given. */
    x.data = with_data && x.count ? (void *)input->data : session;
    *slot = x;
    return INGOT_OK;
}

ingot_status ports_take_inputs(open_session *session, const ingot_tensor *inputs, size_t count,
                               bool with_data, ingot_error *error)
{
    const flat_model *file = session->file;
    port_list list = {"input", file->inputs, file->counts[FLAT_INPUTS]};

    if (count && !inputs)
        return FAIL(error, INGOT_BAD_ARGUMENT, "the inputs are NULL");
    for (size_t i = 0; i < list.count; i++)
        session->tensors[i].data = NULL;
    for (size_t i = 0; i < count; i++) {
        const flat_port *port = NULL;
        TRY(find_port(file, list, inputs[i].name, i, &port, error));

        ingot_status status = take_input(session, port, &inputs[i], with_data, error);
        if (status != INGOT_OK) {
            report_prepend(error, "input \"%s\": ", file->strings + port->name);
            return status;
        }
    }
    for (size_t i = 0; i < list.count; i++)
        if (!session->tensors[i].data)
            return FAIL(error, INGOT_BAD_INPUT, "input \"%s\" is missing",
                        file->strings + list.ports[i].name);
    return INGOT_OK;
}

ingot_status ports_check_outputs(const open_session *session, const ingot_tensor *outputs,
                                 size_t count, ingot_error *error)
{
    const flat_model *file = session->file;

    if (count && !outputs)
        return FAIL(error, INGOT_BAD_ARGUMENT, "the outputs are NULL");
    for (size_t i = 0; i < count; i++) {
        const flat_port *port = NULL;
        TRY(find_port(file, outputs_of(file), outputs[i].name, i, &port, error));
        if (outputs[i].buffer &&
            overlaps_workspace(session, outputs[i].buffer, outputs[i].capacity))
            return FAIL(error, INGOT_BAD_ARGUMENT,
                        "output \"%s\": its buffer lies in the session's workspace",
                        file->strings + port->name);
    }
    return INGOT_OK;
}

ingot_status ports_give_outputs(const open_session *session, ingot_tensor *outputs, size_t count,
                                bool with_data, ingot_error *error)
{
    const flat_model *file = session->file;
    ingot_status status = INGOT_OK;

    for (size_t i = 0; i < count; i++) {
        ingot_tensor *output = &outputs[i];
        const flat_port *port = NULL;
        TRY(find_port(file, outputs_of(file), output->name, i, &port, error));

        const tensor *y = &session->tensors[port->tensor];
        tensor_publish(y, output);
        if (!with_data)
            continue;
        if (!output->buffer) {
            output->data = y->data;
        } else if (output->capacity >= output->bytes) {
            output->data = memcpy(output->buffer, y->data, output->bytes);
        } else if (status == INGOT_OK) {
            status = FAIL(error, INGOT_SHORT_BUFFER,
                          "output \"%s\": %s takes %zu bytes, but its buffer has %zu",
                          file->strings + port->name, tensor_name(y).text, output->bytes,
                          output->capacity);
            report_needed(error, output->bytes);
        }
    }
    return status;
}
