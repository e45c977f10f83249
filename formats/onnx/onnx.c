/* Reads a ModelProto, and lowers its nodes one by one. */
#include "formats/onnx/onnx.h"

#include "formats/onnx/importer.h"
#include "formats/onnx/node.h"
#include "formats/onnx/schema.h"
#include "formats/onnx/tensor.h"

enum { NO_OPSET = 0, NEWEST_OPSET = 27, FIRST_IR_WITH_OPSETS = 3 };

graph_value *onnx_value_of(onnx_importer *importer, pb_bytes name)
{
    model_graph *graph = importer->graph;
    source_name *found = source_graph_find(&importer->source, name);

    if (!found)
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "nothing defines \"%.*s\"", PB_SHOW(name));
    if (!found->value && found->initializer.size && graph->status == INGOT_OK) {
        found->value = onnx_tensor(graph, found->initializer);
        if (graph->status != INGOT_OK)
            report_prepend(graph->error, "weight \"%.*s\": ", PB_SHOW(name));
    }
    if (!found->value)
        return GRAPH_FAIL(graph, INGOT_UNSUPPORTED,
                          "\"%.*s\" is an optional output that is not supported", PB_SHOW(name));
    return found->value;
}

/* A custom output has its declared type and rank, or else the first input's type. Declared sizes
 * are left to the shape callback. */
static void declare_custom_outputs(onnx_importer *importer, const onnx_node *node, graph_value *y)
{
    const graph_value *first = onnx_optional(node, 0);
    pb_bytes rest = node->proto;

    for (pb_field output; pb_next_of(&rest, NODE_OUTPUT, &output); y++) {
        const source_name *name = source_graph_find(&importer->source, output.bytes);
        graph_port port = {0};

        y->type = onnx_read_declaration(importer, name ? name->declared : (pb_bytes){0}, &port);
        if (!y->type)
            y->type = first ? first->type : INGOT_F32;
        y->shape.rank = port.shape.rank;
        for (int axis = 0; axis < y->shape.rank; axis++)
            y->shape.dims[axis] = DIM_UNKNOWN;
    }
}

static void lower_as_custom(onnx_importer *importer, onnx_node *node, pb_bytes domain,
                            pb_bytes type)
{
    size_t capacity = domain.size + type.size + 2;
    char *name = graph_allocate(node->graph, capacity, 1);
    graph_value *declared = graph_allocate(node->graph, node->output_count, sizeof *declared);

    if (!name || !declared)
        return;
    if (!onnx_is_default_domain(domain))
        text_append(name, capacity, "%.*s.", PB_SHOW(domain));
    text_append(name, capacity, "%.*s", PB_SHOW(type));
    declare_custom_outputs(importer, node, declared);
    onnx_lower_custom(node, name, declared);
}

static void lower_node(onnx_importer *importer, pb_bytes proto)
{
    model_graph *graph = importer->graph;
    pb_bytes domain = pb_find(proto, NODE_DOMAIN).bytes;
    pb_bytes type = pb_find(proto, NODE_TYPE).bytes;
    const onnx_lowering *lowering =
        onnx_is_default_domain(domain) ? onnx_find_lowering(type) : NULL;
    onnx_node node = {.graph = graph, .proto = proto, .opset = importer->opset};
    pb_bytes rest = proto;
    pb_field field;

    if (lowering && node.opset == NO_OPSET)
        (void)GRAPH_FAIL(graph, INGOT_BAD_MODEL, "the model names no opset for standard operators");
    node.output_count = pb_count(proto, NODE_OUTPUT);
    node.inputs = graph_allocate(graph, pb_count(proto, NODE_INPUT), sizeof(graph_value *));
    node.outputs = graph_allocate(graph, node.output_count, sizeof(graph_value *));
    while (node.inputs && pb_next_of(&rest, NODE_INPUT, &field))
        node.inputs[node.input_count++] =
            field.bytes.size ? onnx_value_of(importer, field.bytes) : NULL;
    if (!node.outputs || graph->status != INGOT_OK)
        return;
    if (lowering)
        onnx_lower(&node, lowering);
    else
        lower_as_custom(importer, &node, domain, type);
    for (size_t i = 0; pb_next_of(&proto, NODE_OUTPUT, &field); i++)
        if (field.bytes.size)
            source_graph_find(&importer->source, field.bytes)->value = node.outputs[i];
}

static void lower_nodes(onnx_importer *importer, const source_node *node)
{
    model_graph *graph = importer->graph;

    for (; node && graph->status == INGOT_OK; node = node->next) {
        pb_bytes name = source_node_name(node);
        graph->origin = graph_text(graph, name.data, name.size);
        lower_node(importer, node->proto);
        if (graph->status != INGOT_OK)
            report_prepend(graph->error, "node \"%.*s\" (%.*s): ", PB_SHOW(name),
                           PB_SHOW(pb_find(node->proto, NODE_TYPE).bytes));
    }
}

static int64_t default_opset(model_graph *graph, pb_bytes model)
{
    bool is_old = pb_find(model, MODEL_IR_VERSION).scalar < FIRST_IR_WITH_OPSETS;
    int64_t opset = is_old ? 1 : NO_OPSET; /* a model of custom operators alone need not name one */

    /* The opsets follow the graph, so a file that is cut between them is well formed. */
    if (!is_old && !pb_count(model, MODEL_OPSET))
        (void)GRAPH_FAIL(graph, INGOT_BAD_MODEL,
                         "the ONNX file is truncated or damaged: it names no opset");
    for (pb_field entry; pb_next_of(&model, MODEL_OPSET, &entry);) {
        if (!onnx_is_default_domain(pb_find(entry.bytes, OPSET_DOMAIN).bytes))
            continue;
        opset = (int64_t)pb_find(entry.bytes, OPSET_VERSION).scalar;
        if (opset < 1 || opset > NEWEST_OPSET)
            (void)GRAPH_FAIL(graph, INGOT_UNSUPPORTED,
                             "opset %lld: the newest that is supported is %d", (long long)opset,
                             NEWEST_OPSET);
    }
    return opset;
}

static void add_note(model_graph *graph, pb_bytes key, pb_bytes text)
{
    if (text.size)
        graph_add_note(graph, graph_text(graph, key.data, key.size),
                       graph_text(graph, text.data, text.size));
}

static void import_metadata(model_graph *graph, pb_bytes model)
{
    add_note(graph, pb_text("producer"), pb_find(model, MODEL_PRODUCER).bytes);
    add_note(graph, pb_text("description"), pb_find(model, MODEL_DESCRIPTION).bytes);
    for (pb_field entry; pb_next_of(&model, MODEL_METADATA, &entry);)
        add_note(graph, pb_find(entry.bytes, ENTRY_KEY).bytes,
                 pb_find(entry.bytes, ENTRY_VALUE).bytes);
}

static ingot_status import_model(onnx_importer *importer, pb_bytes model)
{
    model_graph *graph = importer->graph;

    importer->opset = default_opset(graph, model);
    source_graph_index(&importer->source, graph, importer->proto);
    TRY(graph->status);
    onnx_choose_outputs(importer);
    if (!importer->options->allow_custom)
        onnx_check_operators(importer);
    onnx_import_inputs(importer);
    lower_nodes(importer, source_graph_order(&importer->source));
    onnx_bind_outputs(importer);
    import_metadata(graph, model);
    return graph->status;
}

ingot_status onnx_import(model_graph *graph, const void *data, size_t bytes,
                         const import_options *options)
{
    bool is_damaged = false;
    pb_bytes model = {data, bytes, &is_damaged};
    pb_field main_graph = pb_find(model, MODEL_GRAPH);
    onnx_importer importer = {.graph = graph, .options = options, .proto = main_graph.bytes};

    if (!pb_find(model, MODEL_IR_VERSION).scalar || (!main_graph.number && !is_damaged))
        return graph->status = FAIL(graph->error, INGOT_BAD_MODEL, "not an ONNX model");
    if (!is_damaged)
        import_model(&importer, model);
    /* Whatever else went wrong may have come from this. */
    if (is_damaged)
        graph->status = FAIL(graph->error, INGOT_BAD_MODEL,
                             "the ONNX file is truncated or damaged: a field is malformed, or runs "
                             "past its end");
    return graph->status;
}
