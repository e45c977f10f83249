/* An operator that the user supplies when the model is opened. */
#include <string.h>

#include "formats/graph/composites/control.h"
#include "formats/onnx/importer.h"
#include "formats/onnx/schema.h"

static graph_value *custom_attribute(onnx_node *node, pb_bytes attribute)
{
    model_graph *graph = node->graph;
    pb_bytes name = pb_find(attribute, ATTRIBUTE_NAME).bytes;
    pb_bytes resolved = onnx_resolve_attribute(node, attribute);
    graph_value *value = onnx_attribute_value(node, resolved);

    return (pb_find(resolved, ATTRIBUTE_TENSOR).number ? graph_attribute : graph_text_attribute)(
        graph, graph_text(graph, name.data, name.size), value);
}

/* An output has its declared type and rank, or else the first input's type. Declared sizes are left
 * to the shape callback. NULL on failure. */
static graph_value *declared_outputs(onnx_node *node)
{
    graph_value *outputs = graph_allocate(node->graph, node->output_count, sizeof *outputs);
    const graph_value *first = onnx_optional(node, 0);
    pb_bytes rest = node->proto;
    pb_field output;

    for (graph_value *y = outputs; y && pb_next_of(&rest, NODE_OUTPUT, &output); y++) {
        const source_name *name = source_graph_find(node->scope->source, output.bytes);
        graph_port port = {0};

        onnx_read_declaration(node->graph, name ? name->declared : (pb_bytes){0}, &port);
        y->type = port.type ? port.type : first ? first->type : INGOT_F32;
        y->shape.rank = port.shape.rank;
        if (port.flags)
            (void)ONNX_UNSUPPORTED(node, "a custom operator gives only tensors");
    }
    return outputs;
}

void onnx_lower_custom(onnx_node *node)
{
    model_graph *graph = node->graph;
    const graph_value *declared = declared_outputs(node);
    graph_value **attributes =
        graph_allocate(graph, pb_count(node->proto, NODE_ATTRIBUTE), sizeof(graph_value *));
    pb_bytes rest = node->proto;
    size_t count = 0;

    if (!attributes || !declared)
        return;
    for (pb_field attribute; pb_next_of(&rest, NODE_ATTRIBUTE, &attribute);)
        if (onnx_resolve_attribute(node, attribute.bytes).size)
            attributes[count++] = custom_attribute(node, attribute.bytes);

    onnx_kind kind = onnx_kind_of(node->proto);
    graph_custom custom = {graph_text(graph, kind.text, strlen(kind.text)),
                           {node->inputs, node->input_count},
                           {attributes, count},
                           declared,
                           node->output_count};
    onnx_take_outputs(node, graph_add_custom(graph, &custom));
}
