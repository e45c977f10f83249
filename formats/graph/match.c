#include "formats/graph/match.h"

#include "formats/graph/expressions.h"
#include "formats/graph/rewrite.h"

/* What is left to match, as a list on the stack. A part succeeds only if the rest does too, so a
 * late failure comes back to try an early part's alternatives. */
typedef struct match_goal {
    const graph_pattern *pattern;
    graph_value *value;
    const graph_node *reader; /* the node that has the value as an operand, if known */
    const struct match_goal *rest;
} match_goal;

static bool is_commutative(op_code code)
{
    return code == OP_ADD || code == OP_MULTIPLY || code == OP_MINIMUM || code == OP_MAXIMUM ||
           code == OP_EQUAL || code == OP_AND || code == OP_OR || code == OP_XOR;
}

static bool is_scalar_operand(const graph_node *reader, const graph_value *x, double *number)
{
    bool adds_axes = x->shape.rank && reader && op_family_of(reader->code) == FAMILY_ELEMENTWISE;

    for (size_t i = 0; adds_axes && i < reader->input_count; i++)
        adds_axes = reader->inputs[i] == x || reader->inputs[i]->shape.rank < x->shape.rank;
    return !adds_axes && graph_is_number(x, number);
}

/* NOLINTBEGIN(misc-no-recursion): each call uses up a part of a pattern, whatever the graph. */

/* For a pattern of one part: checks and captures the value, and returns what that part must match,
 * or NULL. */
static graph_value *unwrap(const graph_pattern *p, graph_value *y, const graph_node *reader)
{
    graph_value *x = NULL;
    double number = 0;

    if (p->kind == PATTERN_SCALAR && p->scalar)
        return is_scalar_operand(reader, y, p->scalar) ? y : NULL;
    if (p->kind == PATTERN_SCALAR)
        return is_scalar_operand(reader, y, &number) && number == p->expected ? y : NULL;
    if (p->kind == PATTERN_SCALED) {
        if (graph_match(y, P_MUL(P_ANY(&x), P_SCALAR(&number))))
            *p->scalar *= number;
        else if (graph_match(y, P_DIV(P_ANY(&x), P_SCALAR(&number))))
            *p->scalar /= number;
        return x;
    }
    ASSERT(reader || !p->is_sole);
    if ((p->same && y != *p->same) || (p->test && !p->test(y)) ||
        (p->is_sole &&
         !(reader && y->uses == 1 && y->producer && y->producer->depth == reader->depth)))
        return NULL;
    if (p->capture)
        *p->capture = y;
    return p->step ? p->step(y, p->context) : y;
}

static bool match_goals(const match_goal *goal);

static bool match_operands(const match_goal *goal, const graph_node *node, bool is_swapped)
{
    const graph_pattern *const *parts = goal->pattern->parts;
    match_goal third = {parts[2], graph_node_input(node, 2), node, goal->rest};
    match_goal second = {parts[1], graph_node_input(node, !is_swapped), node, &third};

    return match_goals(&(match_goal){parts[0], graph_node_input(node, is_swapped), node, &second});
}

static bool match_goals(const match_goal *goal)
{
    while (goal && !goal->pattern)
        goal = goal->rest;
    if (!goal || !goal->value)
        return !goal;

    const graph_pattern *p = goal->pattern;
    if (p->kind == PATTERN_OP) {
        const graph_node *node = graph_made_by(goal->value, p->code);
        return node && (match_operands(goal, node, false) ||
                        (is_commutative(p->code) && match_operands(goal, node, true)));
    }
    if (p->kind == PATTERN_EITHER) {
        for (size_t i = 0; i < COUNT_OF(p->parts) && p->parts[i]; i++)
            if (match_goals(&(match_goal){p->parts[i], goal->value, goal->reader, goal->rest}))
                return true;
        return false;
    }

    graph_value *old_value = p->capture ? *p->capture : NULL;
    double old_scalar = p->scalar ? *p->scalar : 0;
    graph_value *x = unwrap(p, goal->value, goal->reader);
    const graph_node *reader = x == goal->value ? goal->reader : NULL;
    if (x && match_goals(&(match_goal){p->parts[0], x, reader, goal->rest}))
        return true;
    if (p->capture)
        *p->capture = old_value;
    if (p->scalar)
        *p->scalar = old_scalar;
    return false;
}

bool graph_match(graph_value *value, const graph_pattern *pattern)
{
    return value && match_goals(&(match_goal){pattern, value, NULL, NULL});
}

/* NOLINTEND(misc-no-recursion) */

graph_value **graph_capture(graph_value **x)
{
    return x;
}

bool graph_is_constant(const graph_value *y)
{
    return y->is_constant;
}

graph_value *graph_before_moves(graph_value *y, void *path)
{
    move_path *moves = path;

    for (moves->count = 0; y->producer && moves->count < COUNT_OF(moves->nodes);
         y = y->producer->inputs[0]) {
        op_code code = y->producer->code;
        if (y->shape.rank == RANK_UNKNOWN || (code != OP_TRANSPOSE && code != OP_RESHAPE &&
                                              code != OP_SQUEEZE && code != OP_UNSQUEEZE))
            break;
        moves->nodes[moves->count++] = y->producer;
    }
    return y;
}

graph_value *graph_repeat_moves(model_graph *graph, const move_path *path, graph_value *x)
{
    for (size_t i = path->count; i--;)
        x = graph_fold(graph, graph_add_with(graph, path->nodes[i], 0, x));
    return x;
}
