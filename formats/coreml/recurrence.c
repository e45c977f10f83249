#include "formats/coreml/recurrence.h"

#include "formats/graph/expressions.h"

gate_activation usual_activation(gate_function function)
{
    if (function == GATE_SCALED_TANH)
        return (gate_activation){.function = GATE_TANH};
    if (function == GATE_HARD_SIGMOID)
        return (gate_activation){function, 0.2f, 0.5f};
    return (gate_activation){function, 1, 0};
}

graph_value *run_recurrence(model_graph *graph, coreml_recurrence *recurrence, graph_value *x)
{
    graph_value *y = NULL;

    if (recurrence->reverses_input)
        x = graph_reverse(graph, x, 0);
    for (int i = 0; i < recurrence->direction_count; i++) {
        graph_value *results[RECURRENT_RESULTS];

        recurrence->directions[i].is_reversed = i == 1;
        if (graph->status != INGOT_OK ||
            !graph_recurrent(graph, &recurrence->directions[i], x, results))
            return NULL;
        recurrence->states[i][0] = results[1];
        recurrence->states[i][1] = results[2];

        graph_value *own =
            recurrence->gives_sequence ? results[0] : graph_with_rank(graph, results[1], 3);
        y = y ? GRAPH_CONCAT(graph, 2, y, own) : own;
    }
    return y;
}
