/* Shows the file's nodes and constants to operators, and names a node that fails. */
#include "runtime/session/session.h"

void session_operator(open_session *session, arena_call *call, op_context *op)
{
    *op = (op_context){.tensors = session->tensors,
                       .saves_memory = session->saves_memory,
                       .quantizes_per_sample = session->quantizes_per_sample,
                       .kernel_choice = &session->kernels,
                       .pool = session->pool,
                       .threads = session->threads,
                       .call = call,
                       .error = call->error};
    if (HAS_OPERATOR(OP_RANDOM))
        op->noise = session->noise;
}

void session_select(const open_session *session, uint32_t node, op_context *op)
{
    const flat_model *file = session->file;
    const flat_node *record = &file->nodes[node];

    op_select(op, record->code, file->attributes + record->attribute_offset,
              record->attribute_bytes);
    op->links = file->links + record->first_link;
    op->input_count = record->input_count;
    op->first_output = record->first_output;
    op->output_count = record->output_count;
    op->custom = has_stored_places(session) ? NULL : session->steps[node].custom;
}

static bool may_be_decayed_weights(const flat_model *file, uint32_t index)
{
    if (index < file->counts[FLAT_INPUTS] || index >= file->first_computed)
        return false;

    const flat_constant *constant = &file->constants[index - file->counts[FLAT_INPUTS]];
    return constant->type == INGOT_F32 && constant->rank > 1 &&
           !(constant->flags & CONSTANT_HAS_NOT_DECAYED);
}

bool session_flushes_subnormals(const open_session *session, uint32_t node)
{
    const flat_model *file = session->file;
    const flat_node *record = &file->nodes[node];

    if (op_family_of(record->code) != FAMILY_LAYER)
        return false;
    for (uint32_t i = 0; i < record->input_count; i++)
        if (may_be_decayed_weights(file, file->links[record->first_link + i]))
            return true;
    return false;
}

ingot_status session_blame(const open_session *session, uint32_t node, ingot_status status,
                           ingot_error *error)
{
    const flat_model *file = session->file;
    const flat_node *record = &file->nodes[node];

    report_prepend(error, "node %u \"%s\" (%s): ", (unsigned)node, file->strings + record->name,
                   model_operator_name(file, record));
    if (error)
        error->node = node;
    return status;
}

void session_constant(const flat_model *file, uint32_t index, tensor *x)
{
    const flat_constant *constant = &file->constants[index - file->counts[FLAT_INPUTS]];

    *x = (tensor){.data = (void *)(file->weights + constant->offset),
                  .type = constant->type,
                  .layout = constant->layout,
                  .is_known = true};
    shape_assign(&x->shape, constant->rank, file->dims + constant->first_dim);
    shape_count(&x->shape, &x->count);
}
