/* What recurrent layers mean in both of Core ML's forms. */
#ifndef INGOT_COREML_RECURRENCE_H
#define INGOT_COREML_RECURRENCE_H

#include "formats/graph/composites/recurrent.h"

typedef struct {
    recurrent_layer directions[2]; /* with `is_reversed` left alone; the second goes backwards */
    int direction_count;
    bool reverses_input; /* the output then stays in the order in which it was computed */
    bool gives_sequence; /* otherwise only each direction's last step */

    graph_value *states[2][2]; /* set by run_recurrence: each direction's last, [batch, hidden] */
} coreml_recurrence;

/* A function whose parameters are left out. */
gate_activation usual_activation(gate_function function);

/* From [steps, batch, inputs] to [steps or 1, batch, directions * hidden]. NULL on failure. */
graph_value *run_recurrence(model_graph *graph, coreml_recurrence *recurrence, graph_value *x);

#endif
