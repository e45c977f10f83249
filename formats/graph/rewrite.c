#include "formats/graph/rewrite.h"

#include <string.h>

static bool ends_plain_loop(const graph_node *end)
{
    const graph_node *node = end->previous;

    while (!op_is_marker(node->code))
        node = node->previous;
    return node->code == OP_LOOP;
}

/* A loop dies from its end, which holds on to its start by the index. Branches never die, and so
 * neither do the loops around them. */
static bool is_dead(const graph_node *node)
{
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i].uses && node->outputs[i].producer)
            return false;
    if (node->code == OP_END_LOOP)
        return ends_plain_loop(node);
    return node->code == OP_LOOP || !op_is_marker(node->code);
}

/* Takes a node out of the ring, and onto a stack that is linked through `next`. */
static void unlink_node(model_graph *graph, graph_node *node, graph_node **stack)
{
    ASSERT(node->previous && node != &graph->ends);
    if (graph->cursor == node)
        graph->cursor = node->next;
    node->previous->next = node->next;
    node->next->previous = node->previous;
    node->previous = NULL;
    node->next = *stack;
    *stack = node;
    graph->node_count--;
}

graph_value *graph_temporary(model_graph *graph, graph_value *value)
{
    if (value->block && !value->next_idle) {
        value->next_idle = graph->idle;
        graph->idle = value;
    }
    return value;
}

/* Drops a node, and all that served only it. */
static void drop(model_graph *graph, graph_node *first)
{
    graph_node *stack = NULL;

    unlink_node(graph, first, &stack);
    while (stack) {
        graph_node *node = stack;
        stack = node->next;
        for (size_t i = 0; i < node->input_count; i++) {
            graph_value *x = node->inputs[i];
            ASSERT(!x || x->uses);
            if (!x || --x->uses)
                continue;
            if (x->producer && x->producer->previous && is_dead(x->producer))
                unlink_node(graph, x->producer, &stack);
            graph_temporary(graph, x);
        }
    }
}

/* This waits until a rule has returned, since the rule may have more use for them. */
static void release_idle_constants(model_graph *graph)
{
    while (graph->idle != &graph->broken) {
        graph_value *x = graph->idle;
        graph->idle = x->next_idle;
        x->next_idle = NULL;
        if (!x->uses) {
            graph->host.release_block(graph->host.context, x->block);
            x->data = x->block = NULL;
        }
    }
}

void graph_drop_dead_nodes(model_graph *graph)
{
    /* Dropping a node takes only earlier ones with it. */
    for (graph_node *node = graph->ends.next, *next = NULL; node != &graph->ends; node = next) {
        next = node->next;
        if (is_dead(node))
            drop(graph, node);
    }
    release_idle_constants(graph);
}

graph_value *graph_fold(model_graph *graph, graph_value *value)
{
    graph_node *node = value->producer;

    if (node && graph_can_compute(node)) {
        graph_compute(graph, node);
        if (graph->status == INGOT_OK)
            drop(graph, node);
    }
    return value;
}

static void resolve(graph_value **value)
{
    if (*value && (*value)->replacement)
        *value = (*value)->replacement;
}

static void replace(model_graph *graph, graph_node *node, graph_value *better)
{
    graph_value *old = node->outputs;

    ASSERT(node->output_count == 1 && better != old && better->type == old->type);
    /* Later nodes know the sizes by the old symbols. */
    for (int axis = 0; axis < old->shape.rank && old->shape.rank == better->shape.rank; axis++)
        if (better->producer && better->shape.dims[axis] < 0 && old->shape.dims[axis] < 0)
            better->shape.dims[axis] = old->shape.dims[axis];
    old->replacement = better;
    better->uses += old->uses;
    old->uses = 0;
    drop(graph, node);
}

void graph_rewrite(model_graph *graph, rewrite_rule *rule, void *context)
{
    for (graph_node *node = graph->ends.next, *next = NULL;
         node != &graph->ends && graph->status == INGOT_OK; node = next) {
        next = node->next;
        for (size_t i = 0; i < node->input_count; i++)
            resolve(&node->inputs[i]);
        graph->cursor = node;
        graph->origin = node->name;
        graph->depth = node->depth;

        bool is_barrier = node->code == OP_CUSTOM || op_is_marker(node->code);
        graph_value *better = is_barrier ? NULL : rule(graph, node, context);
        if (graph->status != INGOT_OK)
            report_prepend(graph->error, "node \"%s\": ", node->name);
        else if (better)
            replace(graph, node, better);
        release_idle_constants(graph);
    }
    graph->cursor = &graph->ends;
    graph->depth = 0;
    if (graph->status != INGOT_OK)
        return;
    for (graph_port *port = graph->outputs; port; port = port->next)
        resolve(&port->value);
    graph_drop_dead_nodes(graph);
}

graph_node *graph_made_by(const graph_value *value, op_code code)
{
    return value && value->producer && value->producer->code == code ? value->producer : NULL;
}

graph_value *graph_node_input(const graph_node *node, size_t index)
{
    return index < node->input_count ? node->inputs[index] : NULL;
}

node_draft graph_draft(const graph_node *node)
{
    node_draft draft = {.code = node->code, .attributes = node->attributes};

    ASSERT(node->input_count <= BOTTLENECK_INPUT_COUNT);
    for (size_t i = 0; i < COUNT_OF(draft.inputs); i++)
        draft.inputs[i] = graph_node_input(node, i);
    return draft;
}

graph_value *graph_add_draft(model_graph *graph, const node_draft *draft)
{
    return graph_add(graph, draft->code, &draft->attributes, draft->inputs,
                     COUNT_OF(draft->inputs));
}

graph_value *graph_add_with(model_graph *graph, const graph_node *node, size_t index,
                            graph_value *x)
{
    node_draft draft = graph_draft(node);

    draft.inputs[index] = x;
    return graph_add_draft(graph, &draft);
}

graph_value **value_map_slot(model_graph *graph, value_map *map, const graph_value *key)
{
    if (key->id >= map->count) {
        graph_value **slots = graph_allocate(graph, 2 * graph->value_count, sizeof(graph_value *));
        if (!slots)
            return &map->spare;
        if (map->count)
            memcpy(slots, map->slots, map->count * sizeof(graph_value *));
        *map = (value_map){slots, 2 * graph->value_count, NULL};
    }
    if (map->slots[key->id] && !map->slots[key->id]->uses)
        map->slots[key->id] = NULL;
    return &map->slots[key->id];
}
