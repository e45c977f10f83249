/* One forward loop over the nodes: it applies each shape rule, evaluates shape arithmetic, and
 * gives out the workspace, taking a tensor's memory back after its last reader. */
#include "runtime/session/session.h"

void plan_restart(open_session *session)
{
    session->planned = 0;
    session->is_plan_bound = false;
    *session->space = (free_space){.is_tight = session->saves_memory};
}

ingot_status plan_take_space(open_session *session, size_t bytes, space_range *range,
                             ingot_error *error)
{
    if (!space_take(session->space, bytes, range))
        return FAIL(error, INGOT_NO_MEMORY, "the workspace outgrows the address space");
    return INGOT_OK;
}

void plan_expire(open_session *session, moment when)
{
    for (uint32_t link = *first_to_expire(session, when); link;
         link = session->placements[link - 1].next_to_expire) {
        placement *owner = owner_of(session, link - 1);
        if (owner->range.bytes && owner->released_at == when) {
            space_give_back(session->space, owner->range);
            owner->released_at = NEVER; /* so that it is given back once */
        }
    }
}

static bool can_evaluate(const open_session *session, const op_context *op)
{
    if (op->output_count != 1 || !session->placements[op->first_output].shape_value ||
        op->scratch_bytes || tensor_bytes(op_output(op, 0)) > SHAPE_VALUE_BYTES)
        return false;
    for (uint32_t i = 0; i < op->input_count && op->code != OP_SHAPE; i++)
        if (op_input(op, i) && !op_input(op, i)->is_known)
            return false;
    return true;
}

/* Whether the first output may be written over input `index`. */
static bool may_overwrite(const open_session *session, uint32_t node, const op_context *op,
                          uint32_t index)
{
    if (!op_input(op, index))
        return false;

    const placement *owner = owner_of(session, op->links[index]);
    if (!owner->range.bytes || owner->released_at != at_node(node))
        return false;
    if (op->definition->flags & OP_GROWS)
        return index == 0 && tensor_bytes(op_output(op, 0)) <= owner->range.bytes;
    for (uint32_t i = 0; i < op->input_count; i++)
        if (op_input(op, i) && owner_of(session, op->links[i]) == owner && !op_may_overwrite(op, i))
            return false;
    return true;
}

/* An input whose memory the node's first output can use, or FLAT_ABSENT. */
static uint32_t find_donor(const open_session *session, uint32_t node, const op_context *op)
{
    bool overwrites =
        op->definition->flags & (OP_IN_PLACE | OP_GROWS | OP_UPDATES | OP_ADDS_RESIDUAL);

    if (op->is_view) {
        /* An output must end up in the workspace, even if it only repeats an input. */
        bool is_output = session->placements[op->first_output].last_read == NEVER;
        if (!is_output || owner_of(session, op->links[0])->range.bytes)
            return op->links[0];
    }
    for (uint32_t i = 0; i < op->input_count && overwrites; i++)
        if (may_overwrite(session, node, op, i))
            return op->links[i];
    return FLAT_ABSENT;
}

static void share_memory(open_session *session, uint32_t index, uint32_t donor)
{
    placement *place = &session->placements[index];
    placement *owner = owner_of(session, donor);

    place->owner = session->placements[donor].owner;
    if (owner->released_at < place->last_read)
        owner->released_at = place->last_read;
}

static ingot_status place_outputs(open_session *session, uint32_t node, op_context *op)
{
    node_step *step = &session->steps[node];
    uint32_t donor = find_donor(session, node, op);
    size_t room = op->definition->flags & OP_GROWS ? 2 : 1;

    step->is_view = op->is_view && donor != FLAT_ABSENT;
    step->has_work = op_has_work(op) && !step->is_view;
    for (uint32_t i = 0; i < op->output_count; i++) {
        if (i == 0 && donor != FLAT_ABSENT)
            share_memory(session, op->first_output, donor);
        else
            TRY(plan_take_space(session, room * tensor_bytes(op_output(op, i)),
                                &session->placements[op->first_output + i].range, op->error));
    }
    if (step->has_work && op->scratch_bytes) {
        space_range scratch = {0};
        step->scratch_bytes = op->scratch_bytes;
        TRY(plan_take_space(session, op_scratch_total(op), &scratch, op->error));
        step->scratch_offset = scratch.offset;
        space_give_back(session->space, scratch);
    }
    return INGOT_OK;
}

static ingot_status plan_node(open_session *session, uint32_t node, op_context *op)
{
    node_step *step = &session->steps[node];

    TRY(op_prepare(op));
    step->has_work = false;
    step->scratch_offset = step->scratch_bytes = 0;
    for (uint32_t i = op->first_output; i < op->first_output + op->output_count; i++) {
        placement *place = &session->placements[i];
        place->owner = i;
        place->released_at = place->last_read;
        place->range = (space_range){0};
    }
    if (can_evaluate(session, op)) {
        tensor *y = op_output(op, 0);
        y->data = session->placements[op->first_output].shape_value;
        y->is_known = true;
        if (op_has_work(op))
            TRY(op->definition->run(op));
    } else {
        TRY(place_outputs(session, node, op));
    }
    plan_expire(session, at_node(node));
    return INGOT_OK;
}

ingot_status plan_nodes(open_session *session, arena_call *call, uint32_t available)
{
    bool is_first_stage = session->planned == 0;
    op_context op;

    session_operator(session, call, &op);
    op.available = available;
    for (; session->planned < session->file->counts[FLAT_NODES]; session->planned++) {
        session_select(session, session->planned, &op);

        ingot_status status = plan_node(session, session->planned, &op);
        TRY(arena_check_cancelled(call));
        if (status == INGOT_DATA_DEPENDENT)
            return status;
        if (status != INGOT_OK)
            return session_blame(session, session->planned, status, call->error);
    }
    session->is_plan_reusable = is_first_stage && !op.has_read_data;
    return INGOT_OK;
}
