/* Which nodes of a source_graph are needed, and their order. */
#include "formats/onnx/schema.h"
#include "formats/onnx/source_graph.h"

/* Takes the node's next input that another node computes, and returns that one, or NULL. */
static source_node *next_producer(const source_graph *source, source_node *node)
{
    for (pb_field input; pb_next_of(&node->unread, NODE_INPUT, &input);) {
        const source_name *name = source_graph_find(source, input.bytes);
        if (name && name->producer)
            return name->producer;
    }

    const source_capture *captured = node->unread_captures;
    node->unread_captures = captured ? captured->next : NULL;
    return captured ? captured->producer : NULL;
}

/* Searches go depth first, on a stack that is linked through the nodes. */
static source_node *enter(source_node *node, source_node *caller)
{
    node->unread = node->proto;
    node->unread_captures = node->captures;
    node->caller = caller;
    return node;
}

void source_graph_need(source_graph *source, const source_name *name)
{
    if (!name->producer || name->producer->is_needed)
        return;
    for (source_node *node = enter(name->producer, NULL); node;) {
        source_node *producer = next_producer(source, node);
        node->is_needed = true;
        if (!producer)
            node = node->caller;
        else if (!producer->is_needed)
            node = enter(producer, node);
    }
}

void source_graph_need_outputs(source_graph *source)
{
    pb_bytes rest = source->proto;

    for (pb_bytes name; source_next_output(source, &rest, &name);) {
        const source_name *own = source_graph_find(source, name);
        if (own)
            source_graph_need(source, own);
    }
}

source_node *source_graph_order(source_graph *source)
{
    source_node *first = NULL;
    source_node **link = &first;

    for (source_node *start = source->nodes; start < source->nodes + source->node_count; start++) {
        if (!start->is_needed || start->is_ordered)
            continue;
        for (source_node *node = enter(start, NULL); node;) {
            source_node *producer = next_producer(source, node);
            node->is_open = producer != NULL;
            if (!producer) {
                node->is_ordered = true;
                *link = node;
                link = &node->next;
                node = node->caller;
            } else if (producer->is_open) {
                (void)GRAPH_FAIL(source->graph, INGOT_BAD_MODEL,
                                 "the graph has a cycle: node \"%.*s\" depends on its own output",
                                 PB_SHOW(source_node_name(producer)));
                return NULL;
            } else if (!producer->is_ordered) {
                node = enter(producer, node);
            }
        }
    }
    return first;
}
