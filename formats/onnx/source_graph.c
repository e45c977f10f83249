#include "formats/onnx/source_graph.h"

#include <string.h>

#include "formats/base/checksum.h"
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

source_name *source_graph_look_up(const source_graph *source, pb_bytes name)
{
    source_name *found = NULL;

    for (; source && !found; source = source->parent)
        found = source_graph_find(source, name);
    return found;
}

/* A function lists bare names, and a graph ValueInfoProtos. */
static bool next_port(const source_graph *source, pb_bytes *rest, uint32_t number, pb_bytes *name)
{
    pb_field field;

    if (!pb_next_of(rest, number, &field))
        return false;
    *name = source->is_function ? field.bytes : pb_find(field.bytes, INFO_NAME).bytes;
    return true;
}

bool source_next_input(const source_graph *source, pb_bytes *rest, pb_bytes *name)
{
    return next_port(source, rest, source->is_function ? FUNCTION_INPUT : GRAPH_INPUT, name);
}

bool source_next_output(const source_graph *source, pb_bytes *rest, pb_bytes *name)
{
    return next_port(source, rest, source->is_function ? FUNCTION_OUTPUT : GRAPH_OUTPUT, name);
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

static void define_sources(source_graph *source)
{
    pb_bytes rest = source->proto;

    for (pb_bytes name; source_next_input(source, &rest, &name);) {
        if (source_graph_find(source, name))
            defined_twice(source, name);
        define(source, name)->is_input = true;
    }
    rest = source->proto;
    for (pb_field field; !source->is_function && pb_next(&rest, &field);) {
        if (field.number == GRAPH_INITIALIZER)
            define(source, pb_find(field.bytes, TENSOR_NAME).bytes)->initializer = field.bytes;
        if (field.number == GRAPH_SPARSE_INITIALIZER)
            (void)GRAPH_FAIL(source->graph, INGOT_UNSUPPORTED, "sparse weights are not supported");
    }
}

static void attach_declarations(source_graph *source)
{
    pb_bytes rest = source->proto;

    for (pb_field field; pb_next(&rest, &field);) {
        if (source->is_function ? field.number != FUNCTION_VALUE_INFO
                                : field.number < GRAPH_INPUT || field.number > GRAPH_VALUE_INFO)
            continue;

        source_name *name = source_graph_find(source, pb_find(field.bytes, INFO_NAME).bytes);
        if (name && (field.number == GRAPH_INPUT || !name->is_input))
            name->declared = pb_find(field.bytes, INFO_TYPE).bytes;
    }
}

static void index_names(source_graph *source)
{
    model_graph *graph = source->graph;
    uint32_t node_field = source->is_function ? FUNCTION_NODE : GRAPH_NODE;
    size_t node_count = pb_count(source->proto, node_field);
    pb_bytes rest = source->proto;
    size_t names = 0;

    if (node_count > FLAT_MAX_NODES)
        (void)GRAPH_FAIL(graph, INGOT_UNSUPPORTED, "%zu nodes are over the limit of %d", node_count,
                         FLAT_MAX_NODES);
    for (pb_field field; pb_next(&rest, &field);)
        names += field.number == node_field ? pb_count(field.bytes, NODE_OUTPUT) : 1;
    source->name_slots = names * 3 / 2 + 2;
    source->names = graph_allocate(graph, source->name_slots, sizeof *source->names);
    source->nodes = graph_allocate(graph, node_count, sizeof *source->nodes);
    if (!source->names || !source->nodes)
        return;
    define_sources(source);
    rest = source->proto;
    for (pb_field field; pb_next_of(&rest, node_field, &field);) {
        source->nodes[source->node_count].proto = field.bytes;
        define_outputs(source, &source->nodes[source->node_count++]);
    }
    attach_declarations(source);
}

/* If a name comes from a graph further out, the node there that holds this one depends on it. */
static void capture(const source_graph *source, pb_bytes name)
{
    const source_name *found = source_graph_find(source, name);
    source_node *holder = NULL;

    for (; !found && source->parent; source = source->parent) {
        holder = source->holder;
        found = source_graph_find(source->parent, name);
    }

    source_capture *link =
        holder && found && found->producer ? graph_allocate(source->graph, 1, sizeof *link) : NULL;
    if (link) {
        *link = (source_capture){holder->captures, found->producer};
        holder->captures = link;
    }
}

static void find_captures(const source_graph *source)
{
    pb_bytes rest = source->proto;

    for (pb_bytes name; source_next_output(source, &rest, &name);)
        capture(source, name);
    for (size_t i = 0; i < source->node_count; i++) {
        rest = source->nodes[i].proto;
        for (pb_field input; pb_next_of(&rest, NODE_INPUT, &input);)
            capture(source, input.bytes);
    }
}

/* Puts a node's subgraphs next in line to be indexed. */
static void queue_subgraphs(source_graph *source, source_node *node)
{
    pb_bytes rest = node->proto;

    for (pb_field attribute; pb_next_of(&rest, NODE_ATTRIBUTE, &attribute);) {
        pb_field body = pb_find(attribute.bytes, ATTRIBUTE_GRAPH);
        source_graph *inner = body.number ? graph_allocate(source->graph, 1, sizeof *inner) : NULL;
        if (!inner)
            continue;
        *inner = (source_graph){.graph = source->graph,
                                .proto = body.bytes,
                                .parent = source,
                                .holder = node,
                                .attribute = pb_find(attribute.bytes, ATTRIBUTE_NAME).bytes,
                                .next_sibling = node->subgraphs,
                                .next_indexed = source->next_indexed,
                                .depth = source->depth + 1};
        source->next_indexed = node->subgraphs = inner;
    }
}

source_graph *source_graph_index(model_graph *graph, pb_bytes proto, bool is_function)
{
    source_graph *top = graph_allocate(graph, 1, sizeof *top);

    if (top)
        *top = (source_graph){.graph = graph, .proto = proto, .is_function = is_function};
    for (source_graph *source = top; source; source = source->next_indexed) {
        if (source->depth > FLAT_MAX_NESTING)
            (void)GRAPH_FAIL(graph, INGOT_UNSUPPORTED, "its graphs are nested over the limit of %d",
                             FLAT_MAX_NESTING);
        index_names(source);
        if (graph->status != INGOT_OK)
            break;
        if (source->parent)
            find_captures(source);
        for (size_t i = 0; i < source->node_count; i++)
            queue_subgraphs(source, &source->nodes[i]);
    }
    return graph->status == INGOT_OK ? top : NULL;
}

pb_bytes source_node_name(const source_node *node)
{
    pb_bytes name = pb_find(node->proto, NODE_NAME).bytes;
    pb_bytes rest = node->proto;

    for (pb_field output; !name.size && pb_next_of(&rest, NODE_OUTPUT, &output);)
        name = output.bytes;
    return name;
}
