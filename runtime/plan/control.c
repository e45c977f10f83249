/* Branches and loops. A marker ends a stage, so all before it has run when it is crossed.
 *
 *   if(condition) ... else(results) ... end_if(results) -> the results of the branch that ran
 *   loop(condition, values) -> the same ... end_loop(the next ones) -> the last ones
 */
#include <string.h>

#include "runtime/session/session.h"

static ingot_status read_condition(const tensor *x, bool *is_true, ingot_error *error)
{
    if (x->type != INGOT_BOOL || x->count != 1)
        return FAIL(error, INGOT_BAD_INPUT, "expected one bool as the condition, got %s",
                    tensor_label(x).text);
    *is_true = *(const uint8_t *)x->data != 0;
    return INGOT_OK;
}

static void own_range(open_session *session, uint32_t index, space_range range)
{
    placement *place = &session->placements[index];

    place->owner = index;
    place->released_at = place->last_read;
    place->range = range;
}

/* Makes a marker's inputs the outputs of the construct's end. One that nothing else will read hands
 * over its memory; the others are copied. */
static ingot_status hand_over(open_session *session, arena_call *call, uint32_t node, uint32_t end)
{
    const flat_node *record = &session->file->nodes[node];
    const uint32_t *links = session->file->links + record->first_link;
    uint32_t first = session->file->nodes[end].first_output;

    for (uint32_t i = 0; i < record->input_count; i++) {
        const tensor *x = &session->tensors[links[i]];
        placement *owner = owner_of(session, links[i]);
        space_range range = owner->range;

        if (x->layout != LAYOUT_ROWS)
            return FAIL(call->error, INGOT_BAD_MODEL, "input %u cannot be packed", (unsigned)i);
        if (range.bytes && owner->released_at == at_node(node))
            owner->released_at = NEVER;
        else
            TRY(plan_take_space(session, tensor_bytes(x), &range, call->error));
        own_range(session, first + i, range);
        session->tensors[first + i] = *x;
        session->tensors[first + i].is_known = false;
    }
    TRY(workspace_reserve(session, call, true));
    for (uint32_t i = 0; i < record->input_count; i++) {
        const tensor *x = &session->tensors[links[i]];
        workspace_bind(session, first + i);
        if (session->tensors[first + i].data != x->data)
            memcpy(session->tensors[first + i].data, x->data, tensor_bytes(x));
    }
    return INGOT_OK;
}

/* Gaps that were forgotten in one turn would add up over many, so this finds them again. All that
 * is alive at the end of a turn is the end's outputs, and what outlasts the loop. */
static void recover_gaps(open_session *session, const flat_node *start, uint32_t end)
{
    const flat_node *record = &session->file->nodes[end];

    *session->space = (free_space){.peak = session->space->peak, .is_tight = session->saves_memory};
    for (uint32_t i = session->file->first_computed; i < start->first_output; i++)
        if (session->placements[i].last_read >= after_node(end) &&
            owner_of(session, i)->range.bytes)
            space_claim(session->space, owner_of(session, i)->range);
    for (uint32_t i = 0; i < record->output_count; i++)
        space_claim(session->space, session->placements[record->first_output + i].range);
}

/* Moves the end's outputs to the start's, for another turn. */
static void turn_back(open_session *session, uint32_t start, uint32_t end)
{
    const flat_node *nodes = session->file->nodes;

    if (session->space->has_forgotten)
        recover_gaps(session, &nodes[start], end);
    for (uint32_t i = 0; i < nodes[end].output_count; i++) {
        uint32_t from = nodes[end].first_output + i;
        uint32_t to = nodes[start].first_output + i;
        session->tensors[to] = session->tensors[from];
        own_range(session, to, session->placements[from].range);
        own_range(session, from, (space_range){0});
    }
}

ingot_status cross_control(open_session *session, arena_call *call, uint32_t node, uint32_t *last)
{
    const flat_node *record = &session->file->nodes[node];
    uint32_t partner = session->steps[node].partner;
    uint32_t end = record->code == OP_ELSE || record->code == OP_LOOP ? partner : node;
    bool is_true = false;

    if (record->code != OP_ELSE && record->code != OP_END_IF)
        TRY(read_condition(&session->tensors[session->file->links[record->first_link]], &is_true,
                           call->error));
    if (record->code == OP_IF) {
        *last = is_true ? node : partner;
    } else {
        TRY(hand_over(session, call, node, end));
        *last = is_true ? session->steps[end].partner : end;
    }
    /* A loop's variables may be last read here, so the old ones go before the new ones come. */
    plan_expire(session, at_node(node));
    if (is_true && record->code != OP_IF)
        turn_back(session, *last, end);
    plan_expire(session, after_node(*last));
    return INGOT_OK;
}
