/* Lowers the nodes of a graph, one by one. */
#include "formats/onnx/importer.h"
#include "formats/onnx/schema.h"
#include "formats/source/inventory.h"

/* NULL for an input that a function's caller left out. */
static graph_value *find_value(const onnx_scope *scope, pb_bytes name)
{
    model_graph *graph = scope->importer->graph;
    source_name *found = source_graph_look_up(scope->source, name);

    if (!found)
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "nothing defines \"%.*s\"", PB_SHOW(name));
    if (!found->value && found->initializer.size && graph->status == INGOT_OK) {
        found->value = graph_count_parameters(graph, onnx_tensor(graph, found->initializer));
        if (graph->status != INGOT_OK)
            report_prepend(graph->error, "weight \"%.*s\": ", PB_SHOW(name));
    }
    if (!found->value && !found->is_input)
        return GRAPH_FAIL(graph, INGOT_UNSUPPORTED,
                          "\"%.*s\" is an optional output that is not supported", PB_SHOW(name));
    return found->value;
}

graph_value *onnx_value_of(const onnx_scope *scope, pb_bytes name)
{
    graph_value *value = find_value(scope, name);

    return value ? value
                 : GRAPH_FAIL(scope->importer->graph, INGOT_BAD_MODEL, "\"%.*s\" is not given",
                              PB_SHOW(name));
}

static void apply(onnx_node *node)
{
    local_function *function = onnx_find_function(node->scope->importer, node->proto);
    const onnx_lowering *lowering = onnx_find_lowering(node->proto);

    if (function) {
        onnx_lower_call(node, function);
    } else if (!lowering) {
        onnx_lower_custom(node);
    } else if (node->opset == NO_OPSET &&
               onnx_is_default_domain(pb_find(node->proto, NODE_DOMAIN).bytes)) {
        (void)ONNX_INVALID(node, "the model names no opset for standard operators");
    } else {
        onnx_lower(node, lowering);
        onnx_refuse_unread(node);
    }
}

static void lower_node(const onnx_scope *scope, const source_node *source)
{
    model_graph *graph = scope->importer->graph;
    onnx_node node = {.graph = graph,
                      .scope = scope,
                      .source = source,
                      .proto = source->proto,
                      .opset = scope->opset,
                      .output_count = pb_count(source->proto, NODE_OUTPUT)};
    pb_bytes rest = node.proto;
    pb_field field;

    node.inputs = graph_allocate(graph, pb_count(node.proto, NODE_INPUT), sizeof(graph_value *));
    node.outputs = graph_allocate(graph, node.output_count, sizeof(graph_value *));
    node.read_inputs = graph_allocate(graph, pb_count(node.proto, NODE_INPUT), sizeof(bool));
    node.read_attributes =
        graph_allocate(graph, pb_count(node.proto, NODE_ATTRIBUTE), sizeof(bool));
    while (node.inputs && pb_next_of(&rest, NODE_INPUT, &field))
        node.inputs[node.input_count++] = field.bytes.size ? find_value(scope, field.bytes) : NULL;
    if (!node.outputs || graph->status != INGOT_OK)
        return;
    apply(&node);
    rest = node.proto;
    for (size_t i = 0; pb_next_of(&rest, NODE_OUTPUT, &field); i++)
        if (field.bytes.size)
            source_graph_find(scope->source, field.bytes)->value = node.outputs[i];
}

const source_node *onnx_lower_nodes(const onnx_scope *scope)
{
    model_graph *graph = scope->importer->graph;
    const source_node *first = source_graph_order(scope->source);

    for (const source_node *node = first; node && graph->status == INGOT_OK; node = node->next) {
        pb_bytes name = source_node_name(node);
        graph->origin = graph_text(graph, name.data, name.size);
        lower_node(scope, node);
        if (graph->status != INGOT_OK)
            report_prepend(graph->error, "node \"%.*s\" (%.*s): ", PB_SHOW(name),
                           PB_SHOW(pb_find(node->proto, NODE_TYPE).bytes));
    }
    return first;
}

void onnx_lower_body(const onnx_scope *scope, value_list inputs, graph_value **outputs,
                     size_t count)
{
    onnx_importer *importer = scope->importer;
    model_graph *graph = importer->graph;
    source_graph *source = scope->source;
    const char *origin = graph->origin;
    pb_bytes rest = source->proto;
    pb_bytes name;
    size_t bound = 0;
    size_t stored = 0;

    for (; bound < inputs.count && source_next_input(source, &rest, &name); bound++)
        source_graph_find(source, name)->value = inputs.items[bound];
    if (bound < inputs.count)
        (void)GRAPH_FAIL(graph, INGOT_BAD_MODEL, "its body takes %zu inputs, not %zu", bound,
                         inputs.count);
    graph_check_nesting(graph, ++importer->depth);
    source_graph_need_outputs(source);
    onnx_lower_nodes(scope);
    importer->depth--;
    graph->origin = origin;
    for (rest = source->proto; stored < count && source_next_output(source, &rest, &name);)
        outputs[stored++] = onnx_value_of(scope, name);
    for (size_t i = stored; i < count; i++)
        outputs[i] =
            GRAPH_FAIL(graph, INGOT_BAD_MODEL, "its body has %zu outputs, not %zu", stored, count);
}

void onnx_lower_subgraph(onnx_node *node, const char *attribute, value_list inputs,
                         graph_value **outputs, size_t count)
{
    onnx_scope scope = *node->scope;

    scope.source = onnx_has(node, attribute) ? node->source->subgraphs : NULL;
    while (scope.source && !pb_is(scope.source->attribute, attribute))
        scope.source = scope.source->next_sibling;
    if (scope.source)
        onnx_lower_body(&scope, inputs, outputs, count);
    for (size_t i = 0; i < count && !scope.source; i++)
        outputs[i] = ONNX_INVALID(node, "the graph \"%s\" is missing", attribute);
}

int64_t onnx_default_opset(model_graph *graph, pb_bytes proto, uint32_t field, int64_t fallback)
{
    int64_t opset = fallback;

    for (pb_field entry; pb_next_of(&proto, field, &entry);) {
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
