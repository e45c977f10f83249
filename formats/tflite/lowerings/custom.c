/* An operator that the user supplies when the model is opened. */
#include "formats/graph/composites/control.h"
#include "formats/tflite/subgraph.h"
#include "formats/wire/flexbuffer.h"

/* NULL for an entry that is no number or text. */
static graph_value *entry_attribute(tflite_node *node, flex_entry entry)
{
    model_graph *graph = node->graph;
    graph_value *number = NULL;

    if (!*entry.key || entry.kind == FLEX_OTHER || !tflite_spend(node->importer, entry.length))
        return NULL;
    if (entry.kind == FLEX_TEXT)
        return graph_string_attribute(graph, entry.key, entry.text, entry.length);
    if (entry.kind == FLEX_REAL)
        number = graph_number(graph, INGOT_F32, entry.real);
    else
        number = graph_with_rank(graph, GRAPH_INTEGERS(graph, entry.integer), 0);
    return graph_attribute(graph, entry.key, number);
}

/* The options' bytes; and where they are a map, as is usual, its entries too. */
static value_list option_attributes(tflite_node *node)
{
    model_graph *graph = node->graph;
    fb_vector bytes = node->source->custom_options;
    flex_map map = flex_root(bytes.data, bytes.count);
    graph_value **attributes = graph_allocate(graph, map.count + 1, sizeof(graph_value *));
    size_t count = 0;

    if (!attributes || !bytes.count || !tflite_spend(node->importer, bytes.count))
        return (value_list){0};
    attributes[count++] = graph_string_attribute(graph, "custom_options", bytes.data, bytes.count);
    for (size_t i = 0; i < map.count; i++) {
        attributes[count] = entry_attribute(node, flex_entry_at(map, i));
        count += attributes[count] != NULL;
    }
    return (value_list){attributes, count};
}

/* Files often declare no shape for such an output, which cannot be told from a scalar's. */
static graph_value *lower_custom(tflite_node *node)
{
    graph_value *declared = graph_allocate(node->graph, node->output_count, sizeof *declared);

    for (size_t i = 0; declared && i < node->output_count; i++) {
        const tflite_tensor *tensor = tflite_output_tensor(node, i);
        declared[i].type = tensor->type;
        declared[i].shape.rank = tensor->shape.rank ? tensor->shape.rank : RANK_UNKNOWN;
    }
    *node->inputs_asked = node->input_count;

    graph_custom custom = {node->source->kind,
                           {node->inputs, node->input_count},
                           option_attributes(node),
                           declared,
                           node->output_count};
    graph_value *outputs = declared ? graph_add_custom(node->graph, &custom) : NULL;
    for (size_t i = 0; outputs && i < node->output_count; i++)
        node->outputs[i] = &outputs[i];
    return outputs;
}

const tflite_lowering tflite_custom_lowerings[] = {
    {BUILTIN_CUSTOM, lower_custom, OP_NONE, OPERANDS_AS_GIVEN},
    {0},
};
