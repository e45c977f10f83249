/* Lowers the operators of a subgraph in order. */
#include "formats/tflite/subgraph.h"

#include "formats/source/inventory.h"

typedef struct {
    tflite_importer *importer;
    graph_value **values; /* by the tensors' indices */
} tflite_scope;

bool tflite_spend(tflite_importer *importer, size_t steps)
{
    if (steps > importer->effort_left)
        (void)GRAPH_FAIL(importer->graph, INGOT_UNSUPPORTED,
                         "the model is too large once its subgraphs are put in their places");
    else
        importer->effort_left -= steps;
    return importer->graph->status == INGOT_OK;
}

static bool is_usable(model_graph *graph, const tflite_tensor *tensor)
{
    if (tensor->obstacle)
        (void)GRAPH_FAIL(graph, INGOT_UNSUPPORTED, "tensor \"%s\" %s, which is not supported",
                         tensor->name, tensor->obstacle);
    return graph->status == INGOT_OK;
}

static graph_value *value_of(const tflite_scope *scope, tflite_tensor *tensor)
{
    model_graph *graph = scope->importer->graph;
    bool is_empty = !shape_product(&tensor->shape, 0, tensor->shape.rank);

    if (scope->values[tensor->index])
        return scope->values[tensor->index];
    if (!is_usable(graph, tensor))
        return &graph->broken;
    if (tensor->is_variable)
        return tflite_read_state(scope->importer, tensor->state);
    if (tensor->data.count || tensor->sparsity.file || is_empty)
        return tflite_constant(graph, tensor);
    return GRAPH_FAIL(graph, INGOT_BAD_MODEL,
                      "tensor \"%s\" has no data, and no earlier operator computes it",
                      tensor->name);
}

static graph_value **values_of(const tflite_scope *scope, tflite_tensors tensors)
{
    model_graph *graph = scope->importer->graph;
    graph_value **values = graph_allocate(graph, tensors.count, sizeof(graph_value *));

    for (size_t i = 0; values && i < tensors.count; i++)
        values[i] = tensors.items[i] ? value_of(scope, tensors.items[i]) : NULL;
    return graph->status == INGOT_OK ? values : NULL;
}

static void define(const tflite_scope *scope, const tflite_tensor *tensor, graph_value *value)
{
    model_graph *graph = scope->importer->graph;

    if (!is_usable(graph, tensor))
        return;
    if (!value)
        (void)GRAPH_FAIL(graph, INGOT_BAD_MODEL, "\"%s\" is an output too many", tensor->name);
    else if (value->type != tensor->type)
        (void)GRAPH_FAIL(graph, INGOT_BAD_MODEL, "tensor \"%s\" is declared as %s, but is %s",
                         tensor->name, ingot_type_name(tensor->type), ingot_type_name(value->type));
    scope->values[tensor->index] = value;
}

static void lower_operator(const tflite_scope *scope, const tflite_operator *op)
{
    model_graph *graph = scope->importer->graph;
    const char *name = op->outputs.count ? op->outputs.items[0]->name : "";
    size_t inputs_asked = 1; /* no operator passes over its first */
    tflite_node node = {.graph = graph,
                        .importer = scope->importer,
                        .source = op,
                        .options = op->options,
                        .input_count = op->inputs.count,
                        .inputs_asked = &inputs_asked,
                        .output_count = op->outputs.count};

    graph->origin = name;
    tflite_spend(scope->importer, 1 + op->inputs.count + op->outputs.count);
    node.inputs = values_of(scope, op->inputs);
    node.outputs = graph_allocate(graph, size_max(op->outputs.count, 1), sizeof(graph_value *));
    for (size_t i = 0; i < op->outputs.count; i++)
        is_usable(graph, op->outputs.items[i]);
    tflite_check_options_kind(&node);
    if (graph->status == INGOT_OK)
        tflite_lower(&node);
    if (graph->status == INGOT_OK)
        tflite_refuse_unread(&node);
    for (size_t i = 0; i < op->outputs.count && graph->status == INGOT_OK; i++)
        define(scope, op->outputs.items[i], node.outputs[i]);
    if (graph->status != INGOT_OK)
        report_prepend(graph->error, "%s \"%s\": ", op->kind, name);
}

static void list_tensors(const tflite_scope *scope, const tflite_subgraph *subgraph)
{
    model_graph *graph = scope->importer->graph;

    for (size_t i = 0; i < subgraph->operator_count; i++) {
        const tflite_operator *op = &subgraph->operators[i];
        for (size_t output = 0; output < op->outputs.count; output++) {
            const tflite_tensor *tensor = op->outputs.items[output];
            graph_list_tensor(graph, tensor->name, op->kind, scope->values[tensor->index]);
        }
    }
    for (size_t i = 0; i < subgraph->tensor_count; i++)
        if (subgraph->tensors[i].data.count)
            graph_list_tensor(graph, subgraph->tensors[i].name, NULL, NULL);
}

graph_value **tflite_lower_subgraph(tflite_importer *importer, const tflite_subgraph *subgraph,
                                    value_list inputs, tflite_tensors results)
{
    model_graph *graph = importer->graph;
    const char *origin = graph->origin;

    graph_check_nesting(graph, importer->depth);
    if (inputs.count != subgraph->inputs.count)
        (void)GRAPH_FAIL(graph, INGOT_BAD_MODEL, "a subgraph takes %zu inputs, and gets %zu",
                         subgraph->inputs.count, inputs.count);
    tflite_spend(importer, subgraph->tensor_count + subgraph->operator_count + results.count);

    tflite_scope scope = {importer,
                          graph_allocate(graph, subgraph->tensor_count, sizeof(graph_value *))};
    if (!scope.values)
        return NULL;
    for (size_t i = 0; i < inputs.count; i++)
        define(&scope, subgraph->inputs.items[i], inputs.items[i]);
    importer->depth++;
    for (size_t i = 0; i < subgraph->operator_count && graph->status == INGOT_OK; i++)
        if (subgraph->operators[i].is_needed)
            lower_operator(&scope, &subgraph->operators[i]);
    importer->depth--;
    graph->origin = origin;
    if (subgraph == importer->model.subgraphs && !importer->depth)
        list_tensors(&scope, subgraph);
    return values_of(&scope, results);
}
