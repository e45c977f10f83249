#include "runtime/plan/nodes.h"

#include "runtime/model/model.h"

void node_select(const flat_model *file, uint32_t node, op_context *op)
{
    const flat_node *record = &file->nodes[node];

    op_select(op, record->code, file->attributes + record->attribute_offset,
              record->attribute_bytes);
    op->links = file->links + record->first_link;
    op->input_count = record->input_count;
    op->first_output = record->first_output;
    op->output_count = record->output_count;
}

static bool may_be_decayed_weights(const flat_model *file, uint32_t index)
{
    if (index < file->counts[FLAT_INPUTS] || index >= file->first_computed)
        return false;

    const flat_constant *constant = &file->constants[index - file->counts[FLAT_INPUTS]];
    return constant->type == INGOT_F32 && constant->rank > 1 &&
           !(constant->flags & CONSTANT_HAS_NOT_DECAYED);
}

bool node_flushes_subnormals(const flat_model *file, uint32_t node)
{
    const flat_node *record = &file->nodes[node];

    if (op_family_of(record->code) != FAMILY_LAYER)
        return false;
    for (uint32_t i = 0; i < record->input_count; i++)
        if (may_be_decayed_weights(file, file->links[record->first_link + i]))
            return true;
    return false;
}

ingot_status node_blame(const flat_model *file, uint32_t node, ingot_status status,
                        ingot_error *error)
{
    const flat_node *record = &file->nodes[node];

    report_prepend(error, "node %u \"%s\" (%s): ", (unsigned)node, file->strings + record->name,
                   model_operator_name(file, record));
    if (error)
        error->node = node;
    return status;
}

void describe_constant(const flat_model *file, uint32_t index, tensor *x)
{
    const flat_constant *constant = &file->constants[index - file->counts[FLAT_INPUTS]];

    *x = (tensor){.data = (void *)(file->weights + constant->offset),
                  .type = constant->type,
                  .layout = constant->layout,
                  .is_known = true};
    shape_assign(&x->shape, constant->rank, file->dims + constant->first_dim);
    shape_count(&x->shape, &x->count);
}
