/* The main graph's tensors, as users may ask for them by name. */
#include "formats/graph/inventory.h"
#include "formats/onnx/importer.h"
#include "formats/onnx/schema.h"

static void list_outputs(const source_graph *source, const source_node *node)
{
    model_graph *graph = source->graph;
    pb_bytes type = pb_find(node->proto, NODE_TYPE).bytes;
    const char *operator_name = graph_text(graph, type.data, type.size);
    pb_bytes rest = node->proto;

    for (pb_field name; pb_next_of(&rest, NODE_OUTPUT, &name);)
        if (name.bytes.size)
            graph_list_tensor(graph, graph_text(graph, name.bytes.data, name.bytes.size),
                              operator_name, source_graph_find(source, name.bytes)->value);
}

void onnx_list_tensors(const source_graph *source, const source_node *first)
{
    model_graph *graph = source->graph;

    for (const source_node *node = first; node; node = node->next)
        list_outputs(source, node);
    for (size_t i = 0; i < source->node_count; i++)
        if (!source->nodes[i].is_needed)
            list_outputs(source, &source->nodes[i]);
    for (const source_name *each = source->names; each < source->names + source->name_slots; each++)
        if (each->initializer.size)
            graph_list_tensor(graph, graph_text(graph, each->name.data, each->name.size), NULL,
                              NULL);
}

void onnx_refuse_output(const source_graph *source, const char *name)
{
    spelling_guess guess = {.typed = name};

    if (source->graph->status != INGOT_OK)
        return;
    for (const source_name *each = source->names; each < source->names + source->name_slots; each++)
        spelling_offer(&guess, (const char *)each->name.data, each->name.size);
    graph_refuse_output(source->graph, &guess);
}
