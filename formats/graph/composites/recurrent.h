/* One direction of a recurrent layer, as one operator or as a loop over the steps of a sequence. */
#ifndef INGOT_COMPOSITES_RECURRENT_H
#define INGOT_COMPOSITES_RECURRENT_H

#include "formats/graph/graph.h"

/* A GRU's gates are update, reset and candidate; an LSTM's input, output, forget and candidate. */
typedef enum { CELL_PLAIN, CELL_GRU, CELL_LSTM } cell_kind;

typedef enum {
    GATE_SIGMOID,
    GATE_TANH,
    GATE_RELU,
    GATE_AFFINE,
    GATE_LEAKY_RELU,
    GATE_THRESHOLDED_RELU,
    GATE_SCALED_TANH,
    GATE_HARD_SIGMOID,
    GATE_ELU,
    GATE_SOFTSIGN,
    GATE_SOFTPLUS,
    GATE_FUNCTION_COUNT
} gate_function;

typedef struct {
    gate_function function;
    float alpha;
    float beta;
} gate_activation;

typedef struct {
    cell_kind kind;
    int64_t hidden;
    gate_activation activations[3]; /* of the gates, the candidate, and an LSTM's output */
    float clip;                     /* bounds the gates' sums; INFINITY for no bound */
    float cell_clip;                /* bounds an LSTM's cell; 0 for no bound */
    bool is_reversed;
    bool couples_gates;  /* an LSTM forgets as much as it takes in */
    bool resets_product; /* a GRU's reset gate applies after the recurrence, not before */

    graph_value *weights;    /* [gates * hidden, inputs] */
    graph_value *recurrence; /* [gates * hidden, hidden] */

    /* Each of these may be NULL. */
    graph_value *biases[2];  /* [gates * hidden]: of the weights, and of the recurrence */
    graph_value *peepholes;  /* for an LSTM's first three gates */
    graph_value *lengths;    /* i64 [batch]; later steps keep the state, and give zeros */
    graph_value *initial[2]; /* [batch, hidden]: the hidden state, and an LSTM's cell */
} recurrent_layer;

enum { RECURRENT_RESULTS = 3 };

static inline int cell_gate_count(cell_kind kind)
{
    return kind == CELL_LSTM ? 4 : kind == CELL_GRU ? 3 : 1;
}

static inline int cell_state_count(cell_kind kind)
{
    return kind == CELL_LSTM ? 2 : 1;
}

static inline int cell_activation_count(cell_kind kind)
{
    return (int)kind + 1;
}

/* x is [steps, batch, inputs]. The results are the hidden states [steps, batch, hidden], the last
 * of them, and an LSTM's last cell. False if the graph has failed. */
bool graph_recurrent(model_graph *graph, const recurrent_layer *layer, graph_value *x,
                     graph_value *results[RECURRENT_RESULTS]);

#endif
