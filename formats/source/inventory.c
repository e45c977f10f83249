#include "formats/source/inventory.h"

void graph_list_tensor(model_graph *graph, const char *name, const char *operator_name,
                       const graph_value *value)
{
    source_tensor *tensor = graph_allocate(graph, 1, sizeof *tensor);

    if (tensor) {
        *tensor = (source_tensor){NULL, name, operator_name, value};
        *graph->source_tensors_end = tensor;
        graph->source_tensors_end = &tensor->next;
    }
}

void graph_refuse_output(model_graph *graph, const spelling_guess *guess)
{
    if (graph->status != INGOT_OK)
        return;
    (void)GRAPH_FAIL(graph, INGOT_BAD_ARGUMENT,
                     "output \"%s\": the model has no tensor of that name", guess->typed);
    if (!spelling_suggest(guess, graph->error))
        report_append(graph->error, "; `ingot info --tensors` lists them");
}

graph_value *graph_count_parameters(model_graph *graph, graph_value *constant)
{
    size_t count = 0;

    if (constant && constant->shape.rank > 0 && constant->type != INGOT_I64 &&
        constant->type != INGOT_BOOL && shape_count(&constant->shape, &count))
        graph->parameter_count += count;
    return constant;
}
