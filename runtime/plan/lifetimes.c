#include "runtime/plan/lifetimes.h"

#include "formats/base/report.h"
#include "formats/flat/operator_list.h"

typedef struct {
    uint32_t first_tensor; /* that is computed inside */
    uint32_t end;          /* the construct's last marker */
} open_range;

typedef struct {
    open_range ranges[FLAT_MAX_NESTING];
    int depth;
} range_stack;

static bool closes(const flat_node *opener, const flat_node *node)
{
    if (opener->code == OP_IF)
        return node->code == OP_ELSE;
    return node->code == (opener->code == OP_ELSE ? OP_END_IF : OP_END_LOOP) &&
           node->input_count == opener->input_count && node->output_count == node->input_count &&
           (opener->code == OP_ELSE || opener->output_count == node->output_count);
}

/* False if they do not pair up. */
static bool pair_markers(const flat_model *file, lifetimes lives)
{
    const flat_node *nodes = file->nodes;
    uint32_t openers[FLAT_MAX_NESTING];
    int depth = 0;

    for (uint32_t i = 0; i < file->counts[FLAT_NODES]; i++) {
        uint32_t code = nodes[i].code;
        if (code == OP_ELSE || code == OP_END_IF || code == OP_END_LOOP) {
            if (!depth || !closes(&nodes[openers[depth - 1]], &nodes[i]))
                return false;
            lives.nodes[i].partner = openers[--depth];
            lives.nodes[openers[depth]].partner = i;
        }
        if (code == OP_IF || code == OP_ELSE || code == OP_LOOP) {
            if (depth == FLAT_MAX_NESTING)
                return false;
            openers[depth++] = i;
        }
    }
    return depth == 0;
}

/* False if the node reads what it cannot see. */
static bool note_reads(const flat_model *file, lifetimes lives, uint32_t node,
                       const range_stack *stack)
{
    const flat_node *record = &file->nodes[node];

    for (uint32_t i = 0; i < record->input_count; i++) {
        uint32_t link = file->links[record->first_link + i];
        if (link == FLAT_ABSENT && !op_is_marker(record->code))
            continue;
        if (link == FLAT_ABSENT || lives.tensors[link].is_hidden)
            return false;

        int level = 0;
        while (level < stack->depth && link >= stack->ranges[level].first_tensor)
            level++;

        moment read = level < stack->depth ? after_node(stack->ranges[level].end) : at_node(node);
        if (lives.tensors[link].last_read < read)
            lives.tensors[link].last_read = read;
    }
    return true;
}

static void cross_marker(const flat_model *file, lifetimes lives, uint32_t node, range_stack *stack)
{
    const flat_node *record = &file->nodes[node];
    uint32_t partner = lives.nodes[node].partner;

    if (record->code != OP_IF && record->code != OP_LOOP && stack->depth)
        for (uint32_t i = stack->ranges[--stack->depth].first_tensor; i < record->first_output; i++)
            lives.tensors[i].is_hidden = true;
    if (record->code != OP_END_IF && record->code != OP_END_LOOP)
        stack->ranges[stack->depth++] = (open_range){
            record->first_output, record->code == OP_IF ? lives.nodes[partner].partner : partner};
}

static bool find_last_reads(const flat_model *file, lifetimes lives)
{
    range_stack stack = {.depth = 0};

    for (uint32_t node = 0; node < file->counts[FLAT_NODES]; node++) {
        const flat_node *record = &file->nodes[node];
        if (!note_reads(file, lives, node, &stack))
            return false;
        if (op_is_marker(record->code))
            cross_marker(file, lives, node, &stack);
        for (uint32_t i = 0; i < record->output_count; i++)
            lives.tensors[record->first_output + i].last_read =
                op_is_marker(record->code) ? after_node(node) : at_node(node);
    }
    for (size_t i = 0; i < file->counts[FLAT_OUTPUTS]; i++) {
        tensor_life *output = &lives.tensors[file->outputs[i].tensor];
        if (output->is_hidden)
            return false;
        output->last_read = NEVER;
    }
    return true;
}

ingot_status find_lifetimes(const flat_model *file, lifetimes lives, ingot_error *error)
{
    if (!pair_markers(file, lives) || !find_last_reads(file, lives))
        return FAIL(error, INGOT_BAD_MODEL, "damaged: its branches and loops are malformed");
    for (uint32_t i = file->first_computed; i < file->tensor_count; i++) {
        tensor_life *life = &lives.tensors[i];
        if (life->last_read != NEVER) {
            uint32_t *first = first_to_expire(lives, life->last_read);
            life->next_to_expire = *first;
            *first = i + 1;
        }
    }
    return INGOT_OK;
}
