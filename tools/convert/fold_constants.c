/* Computes the constants that were too large to compute as they were added. */
#include "tools/convert/passes.h"

/* A result much larger than its sources is cheaper to compute at each run than to store. */
enum { MOST_GROWTH = 4, ALWAYS_STORED_BYTES = 1 << 16 };

graph_value *fold_constants(model_graph *graph, graph_node *node)
{
    size_t source_bytes = 0;

    if (node->output_count != 1)
        return NULL;
    /* A size that depends on a large constant is known only now that that has been computed. */
    for (size_t i = 0; i < node->input_count; i++) {
        if (node->inputs[i] && !node->inputs[i]->is_constant)
            return NULL;
        source_bytes += node->inputs[i] ? graph_value_bytes(node->inputs[i]) : 0;
    }

    graph_value *y =
        graph_add(graph, node->code, &node->attributes, node->inputs, node->input_count);
    size_t bytes = graph_value_bytes(y);
    return bytes <= ALWAYS_STORED_BYTES || bytes / MOST_GROWTH <= source_bytes
               ? graph_fold(graph, y)
               : y;
}
