/* Recurrent layers, on [sequence, batch, C, 1, 1]. Their states follow the first input and the
 * first output, and may be left out. */
#include <math.h>

#include "formats/coreml/network/layer.h"
#include "formats/coreml/recurrence.h"
#include "formats/graph/expressions.h"
#include "formats/graph/rewrite.h"

enum { RNN_INPUTS = 1, RNN_HIDDEN, RNN_ACTIVATION = 10, RNN_SEQUENCE = 15, RNN_HAS_BIAS = 20 };
enum { RNN_REVERSE = 100, LSTM_OPTIONS = 15, LSTM_WEIGHTS = 20 };
enum { LSTM_SEQUENCE = 10, LSTM_HAS_BIAS = 20, LSTM_FORGET_BIAS = 30, LSTM_HAS_PEEPHOLES = 40 };
enum { LSTM_COUPLED = 50, LSTM_CLIP = 60, ACTIVATION_ALPHA = 1, ACTIVATION_BETA };

#define USUAL_CLIP 50.0f

/* The field of each gate's parameters, in the order of recurrent.h, up to a 0. */
typedef struct {
    uint32_t weights[5];
    uint32_t recurrence[5];
    uint32_t biases[5];
    uint32_t peepholes[4];
} gate_fields;

#define LSTM_MATRICES 1, 4, 2, 3
#define LSTM_RECURRENCES 20, 23, 21, 22
#define LSTM_BIASES 40, 43, 41, 42
#define LSTM_PEEPHOLES 60, 62, 61

static const gate_fields fields_of[] = {
    [CELL_PLAIN] = {{30}, {31}, {32}, {0}},
    [CELL_GRU] = {{30, 31, 32}, {50, 51, 52}, {70, 71, 72}, {0}},
    [CELL_LSTM] = {{LSTM_MATRICES}, {LSTM_RECURRENCES}, {LSTM_BIASES}, {LSTM_PEEPHOLES}},
};

/* coremltools leaves alpha and beta out. */
static gate_activation read_activation(coreml_layer *layer, pb_bytes params)
{
    static const struct {
        uint32_t field;
        gate_function function;
    } choices[] = {{5, GATE_AFFINE},       {10, GATE_RELU},    {30, GATE_TANH},
                   {31, GATE_SCALED_TANH}, {40, GATE_SIGMOID}, {41, GATE_HARD_SIGMOID}};
    pb_field choice = pb_choice(params, choices[0].field);
    float alpha = pb_float(pb_find(choice.bytes, ACTIVATION_ALPHA).scalar);
    float beta = pb_float(pb_find(choice.bytes, ACTIVATION_BETA).scalar);

    EXPECT_FIELDS(layer->graph, "its activation", choice.bytes, ACTIVATION_ALPHA, ACTIVATION_BETA);
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        if (choices[i].field == choice.number)
            return alpha != 0 ? (gate_activation){choices[i].function, alpha, beta}
                              : usual_activation(choices[i].function);
    (void)LAYER_UNSUPPORTED(layer, "its activations must be linear, ReLU, tanh, scaledTanh, "
                                   "sigmoid or sigmoidHard");
    return (gate_activation){0};
}

/* The gates' sums are clipped, which makes no difference to a function that has levelled off. */
static void read_activations(coreml_layer *layer, uint32_t field, recurrent_layer *cell)
{
    cell->clip = INFINITY;
    for (int i = 0; i < cell_activation_count(cell->kind); i++) {
        gate_activation *how = &cell->activations[i];
        *how = read_activation(layer, layer_nth(layer, field, (size_t)i));
        if (how->function == GATE_AFFINE || how->function == GATE_RELU)
            cell->clip = USUAL_CLIP;
    }
}

static graph_value *joined_gates(coreml_layer *layer, pb_bytes message, const uint32_t *fields,
                                 const tensor_shape *shape)
{
    graph_value *gates[4];
    size_t count = 0;

    for (; fields[count]; count++) {
        layer_ask(layer, message, fields[count]);
        gates[count] = layer_needed_weights(layer, pb_find(message, fields[count]).bytes, shape, 0);
    }
    return graph_fold(layer->graph, graph_add(layer->graph, OP_CONCAT, NULL, gates, count));
}

/* One state may serve the whole batch. */
static graph_value *initial_state(coreml_layer *layer, size_t input, int64_t hidden)
{
    model_graph *graph = layer->graph;

    if (input >= layer->input_count)
        return NULL;

    graph_value *rows =
        graph_reshape(graph, layer_input(layer, input), GRAPH_INTEGERS(graph, -1, hidden));
    graph_value *batch = graph_sizes(graph, layer_raw(layer, 0), 1, 2);
    return graph_binary(graph, OP_EXPAND, rows,
                        GRAPH_CONCAT(graph, 0, batch, GRAPH_INTEGERS(graph, hidden)));
}

static recurrent_layer read_direction(coreml_layer *layer, cell_kind kind, int direction,
                                      pb_bytes weights, bool has_bias)
{
    const gate_fields *fields = &fields_of[kind];
    int64_t inputs = layer_int(layer, RNN_INPUTS);
    int64_t hidden = layer_int(layer, RNN_HIDDEN);
    uint32_t activations = RNN_ACTIVATION + (uint32_t)direction;
    int states = cell_state_count(kind);
    recurrent_layer cell = {.kind = kind, .hidden = hidden};

    if (inputs < 1 || hidden < 1)
        (void)LAYER_INVALID(layer, "inputVectorSize and outputVectorSize must be positive");
    read_activations(layer, pb_count(layer->params, activations) ? activations : RNN_ACTIVATION,
                     &cell);
    cell.weights =
        joined_gates(layer, weights, fields->weights, &(tensor_shape){2, {hidden, inputs}});
    cell.recurrence =
        joined_gates(layer, weights, fields->recurrence, &(tensor_shape){2, {hidden, hidden}});
    if (has_bias)
        cell.biases[0] = joined_gates(layer, weights, fields->biases, &(tensor_shape){1, {hidden}});
    for (int i = 0; i < states; i++)
        cell.initial[i] = initial_state(layer, 1 + (size_t)(direction * states + i), hidden);
    return cell;
}

static graph_value *run_layer(coreml_layer *layer, coreml_recurrence *recurrence)
{
    model_graph *graph = layer->graph;
    size_t states = (size_t)cell_state_count(recurrence->directions[0].kind);
    graph_value *sizes = GRAPH_INTEGERS(graph, 0, 0, layer_int(layer, RNN_INPUTS));

    layer_rank(layer, 0, 3);

    graph_value *y = run_recurrence(
        graph, recurrence, GRAPH_ADD(graph, OP_RESHAPE, NULL, layer_input(layer, 0), sizes));
    if (!y)
        return NULL;
    for (size_t i = 0;
         i + 1 < layer->output_count && i < states * (size_t)recurrence->direction_count; i++)
        layer->outputs[i + 1] = graph_append_axes(
            graph, graph_with_rank(graph, recurrence->states[i / states][i % states], 3), 2);
    return graph_append_axes(graph, y, 2);
}

static graph_value *lower_with_one_state(coreml_layer *layer, cell_kind kind)
{
    coreml_recurrence recurrence = {.directions = {read_direction(layer, kind, 0, layer->params,
                                                                  layer_flag(layer, RNN_HAS_BIAS))},
                                    .direction_count = 1,
                                    .reverses_input = layer_flag(layer, RNN_REVERSE),
                                    .gives_sequence = layer_flag(layer, RNN_SEQUENCE)};

    return run_layer(layer, &recurrence);
}

static graph_value *lower_simple_recurrent(coreml_layer *layer)
{
    return lower_with_one_state(layer, CELL_PLAIN);
}

static graph_value *lower_gru(coreml_layer *layer)
{
    return lower_with_one_state(layer, CELL_GRU);
}

/* Ones for the forget gate, which is the third of four. */
static graph_value *forget_bias(model_graph *graph, int64_t hidden)
{
    graph_value *ones = graph_fill(graph, INGOT_F32, 1, GRAPH_INTEGERS(graph, hidden));

    return graph_binary(graph, OP_PAD, ones, GRAPH_INTEGERS(graph, 2 * hidden, hidden));
}

static recurrent_layer read_lstm(coreml_layer *layer, int direction)
{
    pb_bytes options = layer_part(layer, LSTM_OPTIONS);
    pb_bytes weights = layer_nth(layer, LSTM_WEIGHTS, (size_t)direction);
    float clip = pb_float(pb_find(options, LSTM_CLIP).scalar);
    recurrent_layer cell = read_direction(layer, CELL_LSTM, direction, weights,
                                          pb_find(options, LSTM_HAS_BIAS).scalar != 0);

    EXPECT_FIELDS(layer->graph, "its LSTM parameters", options, LSTM_SEQUENCE, LSTM_HAS_BIAS,
                  LSTM_FORGET_BIAS, LSTM_HAS_PEEPHOLES, LSTM_COUPLED, LSTM_CLIP);
    EXPECT_FIELDS(layer->graph, "its LSTM weights", weights, LSTM_MATRICES, LSTM_RECURRENCES,
                  LSTM_BIASES, LSTM_PEEPHOLES);
    cell.cell_clip = clip != 0 ? clip : USUAL_CLIP;
    cell.couples_gates = pb_find(options, LSTM_COUPLED).scalar != 0;
    if (pb_find(options, LSTM_FORGET_BIAS).scalar)
        cell.biases[1] = forget_bias(layer->graph, cell.hidden);
    if (pb_find(options, LSTM_HAS_PEEPHOLES).scalar)
        cell.peepholes = joined_gates(layer, weights, fields_of[CELL_LSTM].peepholes,
                                      &(tensor_shape){1, {cell.hidden}});
    return cell;
}

static graph_value *lower_lstm(coreml_layer *layer, int direction_count)
{
    coreml_recurrence recurrence = {
        .direction_count = direction_count,
        .reverses_input = layer_flag(layer, RNN_REVERSE),
        .gives_sequence = pb_find(layer_part(layer, LSTM_OPTIONS), LSTM_SEQUENCE).scalar != 0};

    for (int i = 0; i < direction_count; i++)
        recurrence.directions[i] = read_lstm(layer, i);
    return run_layer(layer, &recurrence);
}

static graph_value *lower_one_way_lstm(coreml_layer *layer)
{
    return lower_lstm(layer, 1);
}

static graph_value *lower_two_way_lstm(coreml_layer *layer)
{
    return lower_lstm(layer, 2);
}

const layer_lowering recurrent_layers[] = {
    {"biDirectionalLSTM", 430, lower_two_way_lstm, OP_NONE, LAYER_SEQUENTIAL},
    {"gru", 410, lower_gru, OP_NONE, LAYER_SEQUENTIAL},
    {"simpleRecurrent", 400, lower_simple_recurrent, OP_NONE, LAYER_SEQUENTIAL},
    {"uniDirectionalLSTM", 420, lower_one_way_lstm, OP_NONE, LAYER_SEQUENTIAL},
    {NULL, 0, NULL, OP_NONE, 0},
};
