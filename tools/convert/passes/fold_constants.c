/* Computes the constants that were too large to compute as they were added. */
#include "tools/convert/passes/passes.h"

/* A result much larger than its sources is cheaper to compute at each run than to store. And
 * nothing outgrows the whole model by much, in however many steps. */
enum { MOST_GROWTH = 4, MOST_GROWTH_OVER_MODEL = 16, ALWAYS_STORED_BYTES = 1 << 16 };

static bool is_worth_storing(const model_graph *graph, const graph_node *node, size_t bytes)
{
    size_t sources = 0;

    if (node->code == OP_DEQUANTIZE) /* weights stay as small as their maker chose */
        return bytes <= ALWAYS_STORED_BYTES;
    for (size_t i = 0; i < node->input_count; i++)
        sources += node->inputs[i] ? graph_value_bytes(node->inputs[i]) : 0;
    return bytes <= ALWAYS_STORED_BYTES || (bytes / MOST_GROWTH <= sources &&
                                            bytes / MOST_GROWTH_OVER_MODEL <= graph->source_bytes);
}

static graph_value *fold_node(model_graph *graph, graph_node *node)
{
    if (node->output_count != 1)
        return NULL;
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] && !node->inputs[i]->is_constant)
            return NULL;

    /* It is added again, since its shape may follow from a constant that has just been computed. */
    graph_value *y =
        graph_add(graph, node->code, &node->attributes, node->inputs, node->input_count);
    return is_worth_storing(graph, node, graph_value_bytes(y)) ? graph_fold(graph, y) : y;
}

PASS_OF_RULE(fold_constants, fold_node)
