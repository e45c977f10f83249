/* An operator that the user supplies when the model is opened. */
#include "formats/graph/rewrite.h"
#include "formats/onnx/importer.h"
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
    pb_bytes resolved = onnx_resolve_attribute(node, attribute);
    graph_value *value = onnx_attribute_value(node, resolved);

    /* The runtime takes the NUL off every u8 vector, text or not. */
    if (value->type == INGOT_U8 && value->shape.rank == 1 &&
        pb_find(resolved, ATTRIBUTE_TENSOR).number) {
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
        for (int axis = 0; axis < y->shape.rank; axis++)
            y->shape.dims[axis] = DIM_UNKNOWN;
        if (port.flags)
            (void)ONNX_UNSUPPORTED(node, "a custom operator gives only tensors");
    }
    return outputs;
}

static const char *full_name(onnx_node *node)
{
    pb_bytes domain = pb_find(node->proto, NODE_DOMAIN).bytes;
    pb_bytes type = pb_find(node->proto, NODE_TYPE).bytes;
    size_t capacity = domain.size + type.size + 2;
    char *name = graph_allocate(node->graph, capacity, 1);

    if (!name)
        return "";
    if (!onnx_is_default_domain(domain))
        text_append(name, capacity, "%.*s.", PB_SHOW(domain));
    text_append(name, capacity, "%.*s", PB_SHOW(type));
    return name;
}

void onnx_lower_custom(onnx_node *node)
{
    model_graph *graph = node->graph;
    const graph_value *declared = declared_outputs(node);
    size_t count = node->input_count;
    graph_value **links = graph_allocate(graph, count + 1 + pb_count(node->proto, NODE_ATTRIBUTE),
                                         sizeof(graph_value *));
    custom_attributes attributes = {(uint32_t)count};
    pb_bytes rest = node->proto;

    if (!links || !declared)
        return;
    for (size_t i = 0; i < count; i++) {
        links[i] = node->inputs[i];
        if (links[i] && links[i]->container.flags)
            (void)ONNX_UNSUPPORTED(node, "a custom operator takes only tensors");
    }
    links[count++] =
        labelled(graph, signature_of(graph, declared, node->output_count), full_name(node));
    for (pb_field attribute; pb_next_of(&rest, NODE_ATTRIBUTE, &attribute);)
        if (onnx_resolve_attribute(node, attribute.bytes).size)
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
