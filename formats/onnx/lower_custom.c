/* An operator that the user supplies when the model is opened. */
#include "formats/graph/rewrite.h"
#include "formats/onnx/node.h"
#include "formats/onnx/schema.h"

static graph_value *labelled(model_graph *graph, graph_value *constant, const char *label)
{
    if (graph->status == INGOT_OK)
        constant->label = label;
    return constant;
}

static graph_value *custom_attribute(onnx_node *node, pb_bytes attribute)
{
    model_graph *graph = node->graph;
    pb_bytes name = pb_find(attribute, ATTRIBUTE_NAME).bytes;
    graph_value *value = onnx_attribute_value(node, attribute);

    /* The runtime takes the NUL off every u8 vector, text or not. */
    if (value->type == INGOT_U8 && value->shape.rank == 1 &&
        pb_find(attribute, ATTRIBUTE_TENSOR).number) {
        graph_value *end = graph_cast(graph, GRAPH_INTEGERS(graph, 0), INGOT_U8);
        value = graph_fold(graph, GRAPH_CONCAT(graph, 0, value, end));
    }
    return labelled(graph, value, graph_text(graph, name.data, name.size));
}

/* Later nodes rely on these types and ranks, so the runtime holds the operator to them. */
static graph_value *signature_of(model_graph *graph, const graph_value *outputs, size_t count)
{
    graph_value *signature =
        graph_constant(graph, INGOT_I64, &(tensor_shape){2, {(int64_t)count, 2}}, LAYOUT_ROWS);
    int64_t *next = signature->block;

    for (size_t i = 0; next && i < count; i++) {
        *next++ = outputs[i].type;
        *next++ = outputs[i].shape.rank;
    }
    return signature;
}

void onnx_lower_custom(onnx_node *node, const char *name, const graph_value *declared)
{
    model_graph *graph = node->graph;
    size_t count = node->input_count;
    graph_value **links = graph_allocate(graph, count + 1 + pb_count(node->proto, NODE_ATTRIBUTE),
                                         sizeof(graph_value *));
    custom_attributes attributes = {(uint32_t)count};
    pb_bytes rest = node->proto;

    if (!links)
        return;
    for (size_t i = 0; i < count; i++)
        links[i] = node->inputs[i];
    links[count++] = labelled(graph, signature_of(graph, declared, node->output_count), name);
    for (pb_field attribute; pb_next_of(&rest, NODE_ATTRIBUTE, &attribute);)
        links[count++] = custom_attribute(node, attribute.bytes);

    graph_node *custom =
        graph_new_node(graph, OP_CUSTOM, &attributes, links, count, node->output_count);
    if (!custom)
        return;
    for (size_t i = 0; i < node->output_count; i++) {
        custom->outputs[i] = declared[i];
        node->outputs[i] = &custom->outputs[i];
    }
    graph_link(graph, custom);
}
