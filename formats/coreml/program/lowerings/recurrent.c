/* Recurrent operations, on [steps, batch, inputs]. Two directions' states lie side by side. */
#include <math.h>

#include "formats/coreml/program/operation.h"
#include "formats/coreml/recurrence.h"
#include "formats/graph/rewrite.h"

enum { FORWARD, REVERSE, BIDIRECTIONAL };

/* Where recurrent.h's gates are found: a GRU's come as reset, candidate and update, and an LSTM's
 * as input, forget, output and candidate. */
static const int64_t gate_places[][4] = {
    [CELL_PLAIN] = {0}, [CELL_GRU] = {2, 0, 1}, [CELL_LSTM] = {0, 2, 1, 3}};

static const struct {
    const char *weights;
    const char *recurrence;
    const char *bias;
    const char *peepholes;
} operands_of[] = {{"weight_ih", "weight_hh", "bias", "peephole"},
                   {"weight_ih_back", "weight_hh_back", "bias_back", "peephole_back"}};

static gate_activation read_activation(mil_operation *op, const char *name, gate_function fallback)
{
    static const char *const names[] = {"sigmoid",     "tanh",         "relu",         "linear",
                                        "scaled_tanh", "hard_sigmoid", "sigmoid_hard", NULL};
    static const gate_function functions[] = {GATE_SIGMOID,     GATE_TANH,        GATE_RELU,
                                              GATE_AFFINE,      GATE_SCALED_TANH, GATE_HARD_SIGMOID,
                                              GATE_HARD_SIGMOID};

    return usual_activation(mil_text(op, name).size ? functions[mil_choice(op, name, names)]
                                                    : fallback);
}

/* Puts the first `gates` gates in the order of recurrent.h. NULL stays NULL. */
static graph_value *in_gate_order(model_graph *graph, const recurrent_layer *cell, graph_value *x,
                                  int gates)
{
    if (!x || gates == 1)
        return x;

    graph_value *sizes = graph_unary(graph, OP_SHAPE, x);
    x = graph_fold(graph, graph_reshape(graph, x, GRAPH_INTEGERS(graph, gates, cell->hidden, -1)));
    x = graph_fold(graph,
                   graph_binary(graph, OP_GATHER, x,
                                graph_integers(graph, gate_places[cell->kind], (size_t)gates)));
    return graph_fold(graph, graph_reshape(graph, x, sizes));
}

static void read_weights(mil_operation *op, int direction, recurrent_layer *cell)
{
    model_graph *graph = op->graph;
    int gates = cell_gate_count(cell->kind);
    graph_value *recurrence = mil_input(op, operands_of[direction].recurrence);

    cell->hidden = recurrence->shape.rank == 2 ? recurrence->shape.dims[1] : 0;
    if (cell->hidden < 1 || cell->hidden > INT32_MAX) {
        (void)MIL_INVALID(op, "\"%s\" must be a matrix", operands_of[direction].recurrence);
        cell->hidden = 0;
    }
    cell->recurrence = in_gate_order(graph, cell, recurrence, gates);
    cell->weights =
        in_gate_order(graph, cell, mil_input(op, operands_of[direction].weights), gates);
    cell->biases[0] = in_gate_order(graph, cell, mil_optional(op, "input_bias"), gates);
    cell->biases[1] =
        in_gate_order(graph, cell, mil_optional(op, operands_of[direction].bias), gates);
    if (cell->kind == CELL_LSTM)
        cell->peepholes =
            in_gate_order(graph, cell, mil_optional(op, operands_of[direction].peepholes), 3);
}

static recurrent_layer read_direction(mil_operation *op, cell_kind kind, uint32_t way,
                                      int direction)
{
    int last = cell_activation_count(kind) - 1;
    recurrent_layer cell = {.kind = kind,
                            .clip = INFINITY,
                            .cell_clip = (float)mil_real(op, "clip", 0),
                            .resets_product = mil_flag(op, "reset_after", false)};

    read_weights(op, direction, &cell);
    cell.activations[0] = read_activation(op, "recurrent_activation", GATE_SIGMOID);
    cell.activations[1] = read_activation(op, "cell_activation", GATE_TANH);
    cell.activations[last] = read_activation(op, "activation", GATE_TANH);
    for (int i = 0; i < cell_state_count(kind); i++) {
        cell.initial[i] = mil_input(op, i ? "initial_c" : "initial_h");
        if (way == BIDIRECTIONAL)
            cell.initial[i] = graph_slice(op->graph, cell.initial[i], 1, direction * cell.hidden,
                                          (direction + 1) * cell.hidden);
    }
    return cell;
}

static graph_value *lower_recurrent(mil_operation *op, cell_kind kind)
{
    uint32_t way =
        mil_choice(op, "direction", (const char *[]){"forward", "reverse", "bidirectional", NULL});
    graph_value *x = mil_input(op, "x");
    coreml_recurrence recurrence = {.direction_count = way == BIDIRECTIONAL ? 2 : 1,
                                    .reverses_input = way == REVERSE,
                                    .gives_sequence = mil_flag(op, "output_sequence", false)};

    if (x->shape.rank != 3)
        return MIL_INVALID(op, "expected rank 3, got %s", describe_tensor(x->type, &x->shape).text);
    for (int i = 0; i < recurrence.direction_count; i++)
        recurrence.directions[i] = read_direction(op, kind, way, i);

    graph_value *y = run_recurrence(op->graph, &recurrence, x);
    for (size_t i = 0; y && i + 1 < op->output_count && i < (size_t)cell_state_count(kind); i++)
        op->outputs[i + 1] =
            way == BIDIRECTIONAL
                ? GRAPH_CONCAT(op->graph, 1, recurrence.states[0][i], recurrence.states[1][i])
                : recurrence.states[0][i];
    return y;
}

static graph_value *lower_gru(mil_operation *op)
{
    return lower_recurrent(op, CELL_GRU);
}

static graph_value *lower_lstm(mil_operation *op)
{
    return lower_recurrent(op, CELL_LSTM);
}

static graph_value *lower_rnn(mil_operation *op)
{
    return lower_recurrent(op, CELL_PLAIN);
}

const mil_lowering recurrent_operations[] = {
    {"gru", lower_gru, OP_NONE},
    {"lstm", lower_lstm, OP_NONE},
    {"rnn", lower_rnn, OP_NONE},
    {NULL, NULL, OP_NONE},
};
