#include "formats/graph/composites/control.h"

#include "formats/graph/expressions.h"
#include "formats/graph/rewrite.h"

/* What a loop's markers carry, before the caller's values. After those come the stacks, and then
 * the bounds of each sequence. */
enum { GOES_ON, INDEX, OWN_VALUES };

static graph_value *as_scalar(model_graph *graph, graph_value *x)
{
    return x->shape.rank == 0 ? x : graph_as_scalar(graph, x);
}

static graph_value *mismatch(model_graph *graph, const char *what, const graph_value *a,
                             const graph_value *b)
{
    return GRAPH_FAIL(graph, INGOT_UNSUPPORTED, "%s: %s and %s", what,
                      describe_tensor(a->type, &a->shape).text,
                      describe_tensor(b->type, &b->shape).text);
}

/* Makes y what is known of a value that may be either a or b. */
static void merge(model_graph *graph, graph_value *y, const graph_value *a, const graph_value *b)
{
    if (a->type != b->type || !a->container.flags != !b->container.flags)
        mismatch(graph, "a result has two types", a, b);
    y->type = a->type;
    y->container = container_merge(a->container, b->container);
    y->shape.rank = a->shape.rank == b->shape.rank ? a->shape.rank : RANK_UNKNOWN;
    for (int axis = 0; axis < y->shape.rank; axis++)
        y->shape.dims[axis] =
            a->shape.dims[axis] == b->shape.dims[axis] ? a->shape.dims[axis] : DIM_UNKNOWN;
}

static void forget_sizes(graph_value *value)
{
    for (int axis = 0; axis < value->shape.rank; axis++)
        value->shape.dims[axis] = DIM_UNKNOWN;
}

static graph_node *link_marker(model_graph *graph, graph_node *marker)
{
    if (!marker || graph->status != INGOT_OK)
        return NULL;
    graph_link(graph, marker);
    return marker;
}

void graph_if(model_graph *graph, graph_value *condition)
{
    link_marker(graph, graph_new_node(graph, OP_IF, NULL, &condition, 1, 0));
    graph_check_nesting(graph, ++graph->depth);
}

graph_node *graph_else(model_graph *graph, graph_value *const *results, size_t count)
{
    return link_marker(graph, graph_new_node(graph, OP_ELSE, NULL, results, count, 0));
}

graph_value *graph_end_if(model_graph *graph, const graph_node *first, graph_value *const *results)
{
    size_t count = first ? first->input_count : 0;
    graph_node *end = graph_new_node(graph, OP_END_IF, NULL, results, count, count);

    graph->depth--;
    for (size_t i = 0; end && i < count; i++)
        merge(graph, &end->outputs[i], first->inputs[i], results[i]);
    return link_marker(graph, end) ? end->outputs : NULL;
}

static bool is_sequence(const graph_value *x)
{
    return x->container.flags & INGOT_PORT_SEQUENCE;
}

static size_t first_bounds_slot(const graph_loop *loop)
{
    return OWN_VALUES + loop->carried_count + loop->stacked_count;
}

/* The markers' inputs, up to the stacks; and room for the rest. */
static graph_value **turn_values(model_graph *graph, const graph_loop *loop, graph_value *condition,
                                 graph_value *index, graph_value *const *carried)
{
    graph_value **values =
        graph_allocate(graph, first_bounds_slot(loop) + loop->carried_count, sizeof(graph_value *));

    if (!values)
        return NULL;
    values[GOES_ON] = condition ? as_scalar(graph, condition) : graph_number(graph, INGOT_BOOL, 1);
    if (loop->trips) {
        graph_value *has_trips = graph_binary(graph, OP_LESS, index, loop->trips);
        values[GOES_ON] =
            condition ? graph_binary(graph, OP_AND, values[GOES_ON], has_trips) : has_trips;
    }
    values[INDEX] = index;
    for (size_t i = 0; i < loop->carried_count; i++)
        values[OWN_VALUES + i] =
            carried[i] ? carried[i] : GRAPH_FAIL(graph, INGOT_BAD_MODEL, "a value is missing");
    return values;
}

bool graph_begin_loop(model_graph *graph, graph_loop *loop)
{
    size_t first_stack = OWN_VALUES + loop->carried_count;
    size_t count = first_bounds_slot(loop);

    if (loop->trips)
        loop->trips = as_scalar(graph, loop->trips);

    graph_value **values =
        turn_values(graph, loop, loop->condition, graph_number(graph, INGOT_I64, 0), loop->initial);
    if (!values)
        return false;
    /* Only the body can tell what the stacks are; these stand in until then. */
    for (size_t i = first_stack; i < count; i++)
        values[i] = values[INDEX];
    for (size_t i = OWN_VALUES; i < first_stack; i++)
        if (is_sequence(values[i]))
            values[count++] =
                graph_constant(graph, INGOT_I64, &(tensor_shape){2, {0, 2}}, LAYOUT_ROWS);
    loop->start = graph_new_node(graph, OP_LOOP, NULL, values, count, count);
    for (size_t i = 0; loop->start && i < first_stack; i++) {
        graph_value *variable = &loop->start->outputs[i];
        merge(graph, variable, values[i], values[i]);
        if (!loop->keeps_shapes || variable->container.flags)
            forget_sizes(variable);
    }
    for (size_t i = OWN_VALUES, slot = first_bounds_slot(loop); loop->start && i < first_stack;
         i++) {
        if (!is_sequence(values[i]))
            continue;

        graph_value *bounds = &loop->start->outputs[slot++];
        bounds->type = INGOT_I64;
        bounds->shape = (tensor_shape){2, {DIM_UNKNOWN, 2}};
        sequence_set_bounds(graph, &loop->start->outputs[i], bounds);
    }
    if (!link_marker(graph, loop->start))
        return false;
    graph_check_nesting(graph, ++graph->depth);
    loop->index = &loop->start->outputs[INDEX];
    loop->carried = &loop->start->outputs[OWN_VALUES];
    return graph->status == INGOT_OK;
}

/* What a value of the body is before the first turn; NULL if the body computes it. */
static graph_value *before_loop(const graph_node *start, graph_value *x)
{
    if (x->producer == start)
        return start->inputs[x - start->outputs];
    return x->producer && x->producer->depth > start->depth ? NULL : x;
}

/* A symbol of the body's, as a vector of the size that it has in the first turn; or NULL if only
 * running that turn could tell. The body ends at `end`. */
static graph_value *first_turn_size(model_graph *graph, const graph_node *start,
                                    const graph_node *end, int64_t symbol)
{
    for (const graph_node *node = start->next; node != end; node = node->next) {
        for (size_t i = 0; i < node->input_count; i++) {
            graph_value *x = node->inputs[i];
            graph_value *first = x ? before_loop(start, x) : NULL;
            for (int axis = 0; first && axis < x->shape.rank; axis++)
                if (x->shape.dims[axis] == symbol)
                    return graph_sizes(graph, first, axis, axis + 1);
        }
    }
    return NULL;
}

/* A stack of no results, which a loop of no turns gives. Its other sizes are those that the first
 * turn's result would have, or else the declared ones, or else 0. Its nodes go before the loop. */
static graph_value *empty_stack(model_graph *graph, graph_node *start, const graph_value *result,
                                const tensor_shape *declared)
{
    const tensor_shape *shape = result->shape.rank == RANK_UNKNOWN ? declared : &result->shape;
    graph_node *end = graph->cursor;
    graph_value *sizes = GRAPH_INTEGERS(graph, 0);

    graph->cursor = start;
    graph->depth--;
    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t own = shape->dims[axis];
        graph_value *size = own < DIM_UNKNOWN ? first_turn_size(graph, start, end, own) : NULL;
        if (own < 0 && declared->rank == shape->rank)
            own = declared->dims[axis];
        sizes =
            GRAPH_CONCAT(graph, 0, sizes, size ? size : GRAPH_INTEGERS(graph, own < 0 ? 0 : own));
    }

    graph_value *empty = graph_fill(graph, result->type, 0, sizes);
    graph->depth++;
    graph->cursor = end;
    return empty;
}

static void start_with(graph_node *start, size_t slot, graph_value *x)
{
    start->inputs[slot]->uses--;
    start->inputs[slot] = x;
    x->uses++;
}

/* Starts stack number `index` as an empty one, and appends this turn's result. */
static graph_value *add_to_stack(model_graph *graph, const graph_loop *loop, size_t index,
                                 graph_value *result)
{
    static const tensor_shape undeclared = {.rank = RANK_UNKNOWN};
    graph_node *start = loop->start;
    size_t slot = OWN_VALUES + loop->carried_count + index;
    graph_value *layer = graph_binary(graph, OP_UNSQUEEZE, result, GRAPH_INTEGERS(graph, 0));
    graph_value *stack = &start->outputs[slot];

    if (result->container.flags)
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "only tensors can be stacked");
    start_with(
        start, slot,
        empty_stack(graph, start, result, loop->declared ? &loop->declared[index] : &undeclared));
    stack->type = layer->type;
    stack->shape = layer->shape;
    forget_sizes(stack);
    return graph_binary(graph, OP_APPEND, stack, layer);
}

/* Gives the next turn the bounds that the body uses. The others stay empty. One sequence may become
 * another, so finding its bounds may be the first use of that one's. */
static void carry_bounds(model_graph *graph, const graph_loop *loop, graph_value **values)
{
    graph_node *start = loop->start;

    for (bool has_found = true; has_found;) {
        size_t slot = first_bounds_slot(loop);
        has_found = false;
        for (size_t i = OWN_VALUES; i < OWN_VALUES + loop->carried_count; i++) {
            if (!is_sequence(&start->outputs[i]))
                continue;
            if (!values[slot] && sequence_bounds_are_used(&start->outputs[i])) {
                start_with(start, slot, sequence_bounds(graph, start->inputs[i]));
                values[slot] = sequence_bounds(graph, values[i]);
                has_found = true;
            }
            slot++;
        }
    }
    for (size_t slot = first_bounds_slot(loop); slot < start->output_count; slot++)
        values[slot] = values[slot] ? values[slot] : &start->outputs[slot];
}

graph_value *graph_end_loop(model_graph *graph, const graph_loop *loop, graph_value *condition,
                            graph_value *const *results)
{
    graph_node *start = loop->start;
    size_t first_stack = OWN_VALUES + loop->carried_count;
    graph_value **values = turn_values(graph, loop, condition,
                                       graph_with_number(graph, OP_ADD, loop->index, 1), results);

    for (size_t i = first_stack; values && i < first_bounds_slot(loop); i++)
        values[i] = add_to_stack(graph, loop, i - first_stack, results[i - OWN_VALUES]);
    if (values)
        carry_bounds(graph, loop, values);
    graph->depth--;

    graph_node *end = values ? graph_new_node(graph, OP_END_LOOP, NULL, values, start->input_count,
                                              start->output_count)
                             : NULL;
    for (size_t i = 0; end && i < start->output_count; i++) {
        const graph_value *variable = &start->outputs[i];
        int rank = values[i]->shape.rank;
        if (rank != RANK_UNKNOWN && variable->shape.rank != RANK_UNKNOWN &&
            rank != variable->shape.rank)
            mismatch(graph, "a value changes its rank from turn to turn", variable, values[i]);
        merge(graph, &end->outputs[i], start->inputs[i], values[i]);
        if (i < first_stack && loop->keeps_shapes && !variable->container.flags)
            end->outputs[i].shape = variable->shape;
    }
    return link_marker(graph, end) ? &end->outputs[OWN_VALUES] : NULL;
}

/* ---- Custom operators ------------------------------------------------------------------------ */

graph_value *graph_text_attribute(model_graph *graph, const char *name, graph_value *text)
{
    if (graph->status == INGOT_OK)
        text->label = name;
    return text;
}

graph_value *graph_string_attribute(model_graph *graph, const char *name, const void *text,
                                    size_t length)
{
    tensor_shape shape = {1, {(int64_t)length + 1}};

    return graph_text_attribute(
        graph, name, graph_borrow(graph, INGOT_U8, &shape, graph_text(graph, text, length)));
}

graph_value *graph_attribute(model_graph *graph, const char *name, graph_value *constant)
{
    /* The runtime takes the NUL off every u8 vector, text or not. */
    if (constant->type == INGOT_U8 && constant->shape.rank == 1) {
        graph_value *end = graph_cast(graph, GRAPH_INTEGERS(graph, 0), INGOT_U8);
        constant = GRAPH_CONCAT(graph, 0, constant, end);
    }
    return graph_text_attribute(graph, name, graph_fold(graph, constant));
}

static graph_value *signature_of(model_graph *graph, const graph_custom *custom)
{
    tensor_shape shape = {2, {(int64_t)custom->output_count, 2}};
    graph_value *signature = graph_constant(graph, INGOT_I64, &shape, LAYOUT_ROWS);
    int64_t *next = signature->block;

    for (size_t i = 0; next && i < custom->output_count; i++) {
        *next++ = custom->outputs[i].type;
        *next++ = custom->outputs[i].shape.rank;
    }
    return graph_attribute(graph, custom->name, signature);
}

graph_value *graph_add_custom(model_graph *graph, const graph_custom *custom)
{
    size_t count = custom->inputs.count + 1 + custom->attributes.count;
    graph_value **links = graph_allocate(graph, count, sizeof(graph_value *));
    custom_attributes attributes = {(uint32_t)custom->inputs.count};

    if (!links)
        return NULL;
    for (size_t i = 0; i < custom->inputs.count; i++) {
        links[i] = custom->inputs.items[i];
        if (links[i] && links[i]->container.flags)
            (void)GRAPH_FAIL(graph, INGOT_UNSUPPORTED, "a custom operator takes only tensors");
    }
    links[custom->inputs.count] = signature_of(graph, custom);
    for (size_t i = 0; i < custom->attributes.count; i++)
        links[custom->inputs.count + 1 + i] = custom->attributes.items[i];

    graph_node *node =
        graph_new_node(graph, OP_CUSTOM, &attributes, links, count, custom->output_count);
    if (!node)
        return NULL;
    for (size_t i = 0; i < custom->output_count; i++) {
        graph_value *y = &node->outputs[i];
        y->type = custom->outputs[i].type;
        y->shape.rank = custom->outputs[i].shape.rank;
        for (int axis = 0; axis < y->shape.rank; axis++)
            y->shape.dims[axis] = DIM_UNKNOWN;
    }
    graph_link(graph, node);
    return node->outputs;
}
