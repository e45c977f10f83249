#include "formats/onnx/source_graph.h"

#include <string.h>

#include "formats/flat/checksum.h"
#include "formats/onnx/schema.h"

/* The name's slot, which is empty if the name is new. */
static source_name *slot_of(const source_graph *source, pb_bytes name)
{
    size_t at = (size_t)(checksum_of(name.data, name.size) % source->name_slots);

    while (source->names[at].name.size && !pb_same(source->names[at].name, name))
        at = (at + 1) % source->name_slots;
    return &source->names[at];
}

source_name *source_graph_find(const source_graph *source, pb_bytes name)
{
    source_name *slot = slot_of(source, name);

    return slot->name.size ? slot : NULL;
}

static source_name *define(source_graph *source, pb_bytes name)
{
    source_name *slot = slot_of(source, name);

    if (!name.size)
        (void)GRAPH_FAIL(source->graph, INGOT_BAD_MODEL, "an input or a weight has no name");
    else if (memchr(name.data, '\0', name.size)) /* as a C string, it would be another name */
        (void)GRAPH_FAIL(source->graph, INGOT_BAD_MODEL, "the name \"%.*s\" goes on after a NUL",
                         PB_SHOW(name));
    slot->name = name;
    return slot;
}

static void defined_twice(source_graph *source, pb_bytes name)
{
    (void)GRAPH_FAIL(source->graph, INGOT_BAD_MODEL, "\"%.*s\" is defined twice", PB_SHOW(name));
}

static void define_outputs(source_graph *source, source_node *node)
{
    pb_bytes rest = node->proto;

    for (pb_field output; pb_next_of(&rest, NODE_OUTPUT, &output);) {
        if (!output.bytes.size)
            continue;
        if (source_graph_find(source, output.bytes))
            defined_twice(source, output.bytes);
        define(source, output.bytes)->producer = node;
    }
}

static void define_source(source_graph *source, const pb_field *field)
{
    bool is_input = field->number == GRAPH_INPUT;
    source_name *name =
        define(source, pb_find(field->bytes, is_input ? INFO_NAME : TENSOR_NAME).bytes);

    if (name->producer || (is_input && name->is_input))
        defined_twice(source, name->name);
    if (is_input)
        name->is_input = true;
    else
        name->initializer = field->bytes;
}

static size_t count_names(pb_bytes proto)
{
    size_t count = 0;

    for (pb_field field; pb_next(&proto, &field);)
        count += field.number == GRAPH_NODE ? pb_count(field.bytes, NODE_OUTPUT) : 1;
    return count;
}

void source_graph_index(source_graph *source, model_graph *graph, pb_bytes proto)
{
    size_t node_count = pb_count(proto, GRAPH_NODE);
    pb_bytes rest = proto;

    if (node_count > FLAT_MAX_NODES)
        (void)GRAPH_FAIL(graph, INGOT_UNSUPPORTED, "%zu nodes are over the limit of %d", node_count,
                         FLAT_MAX_NODES);
    *source = (source_graph){.graph = graph, .name_slots = count_names(proto) * 3 / 2 + 2};
    source->names = graph_allocate(graph, source->name_slots, sizeof *source->names);
    source->nodes = graph_allocate(graph, node_count, sizeof *source->nodes);
    for (pb_field field; graph->status == INGOT_OK && pb_next(&rest, &field);) {
        if (field.number == GRAPH_NODE) {
            source->nodes[source->node_count].proto = field.bytes;
            define_outputs(source, &source->nodes[source->node_count++]);
        } else if (field.number == GRAPH_INPUT || field.number == GRAPH_INITIALIZER) {
            define_source(source, &field);
        } else if (field.number == GRAPH_SPARSE_INITIALIZER) {
            (void)GRAPH_FAIL(graph, INGOT_UNSUPPORTED, "sparse weights are not supported");
        }
    }
    for (pb_field field; graph->status == INGOT_OK && pb_next(&proto, &field);) {
        if (field.number < GRAPH_INPUT || field.number > GRAPH_VALUE_INFO)
            continue;

        source_name *name = source_graph_find(source, pb_find(field.bytes, INFO_NAME).bytes);
        if (name && (field.number == GRAPH_INPUT || !name->is_input))
            name->declared = pb_find(field.bytes, INFO_TYPE).bytes;
    }
}

pb_bytes source_node_name(const source_node *node)
{
    pb_bytes name = pb_find(node->proto, NODE_NAME).bytes;
    pb_bytes rest = node->proto;

    for (pb_field output; !name.size && pb_next_of(&rest, NODE_OUTPUT, &output);)
        name = output.bytes;
    return name;
}

/* Takes the node's next input that another node computes, and returns that one, or NULL. */
static source_node *next_producer(const source_graph *source, source_node *node)
{
    for (pb_field input; pb_next_of(&node->unread, NODE_INPUT, &input);) {
        const source_name *name = source_graph_find(source, input.bytes);
        if (name && name->producer)
            return name->producer;
    }
    return NULL;
}

/* Searches go depth first, on a stack that is linked through the nodes. */
static source_node *enter(source_node *node, source_node *caller)
{
    node->unread = node->proto;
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
