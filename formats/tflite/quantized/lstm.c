/* LSTM on int8 or int16, with int8 weights and an int16 cell. */
#include <math.h>

#include "formats/graph/composites/control.h"
#include "formats/tflite/quantized/quantized.h"

/* The scales of what goes into a gate, and of what comes out, are these powers of two. */
enum { GATE_INPUT_POWER = -12, GATE_OUTPUT_POWER = -15, LEAST_CELL_POWER = -43 };

/* The weights of the four gates, one below the other. */
typedef struct {
    fixed_value weights;
    fixed_factor *factors; /* one for each row */
    size_t rows;
} gate_layer;

typedef struct {
    gate_layer recurrence;
    fixed_value hidden;
    fixed_value cell;
    int cell_power;
    float cell_clip;
} integer_lstm;

/* The reference has no peepholes, projection or norms, and always an input gate. */
static bool is_plain_lstm(tflite_node *node)
{
    if (!quantized_is_plain(node, tflite_input_tensor(node, LSTM_X)) ||
        tflite_activation(node) != FUSED_TANH ||
        fb_byte(node->options, TFL_SEQUENCE_LSTM_IS_DIAGONAL))
        return false;
    for (size_t i = LSTM_WEIGHTS; i < LSTM_PEEPHOLES; i++)
        if (!quantized_has_plain(node, i, INGOT_I8) ||
            tflite_zero_point(tflite_input_tensor(node, i)))
            return false;
    for (size_t i = LSTM_PEEPHOLES; i < node->input_count; i++)
        if (node->inputs[i] && (i < LSTM_BIASES || i >= LSTM_PROJECTION) && i != LSTM_HIDDEN &&
            i != LSTM_CELL)
            return false;

    ingot_type type = node->inputs[LSTM_X]->type;
    return type != INGOT_U8 && quantized_has_plain(node, LSTM_HIDDEN, type) &&
           quantized_has_plain(node, LSTM_CELL, INGOT_I16) &&
           tflite_has_rank(node, "an input", node->inputs[LSTM_X], 3);
}

static gate_layer read_gates(tflite_node *node, size_t first, double x_scale)
{
    model_graph *graph = node->graph;
    graph_value *const *weights = node->inputs + first;

    for (size_t i = 0; i < LSTM_GATES; i++)
        if (tflite_has_rank(node, "weights", weights[i], 2) &&
            (!weights[i]->is_constant || !shapes_equal(&weights[i]->shape, &weights[0]->shape)))
            (void)TFLITE_INVALID(node, "the gates' weights must be constants of one shape");
    if (graph->status != INGOT_OK)
        return (gate_layer){.weights.data = &graph->broken};

    size_t units = (size_t)weights[0]->shape.dims[0];
    gate_layer layer = {.rows = LSTM_GATES * units};
    layer.weights.data = graph_add(graph, OP_CONCAT, NULL, weights, LSTM_GATES);
    layer.factors = graph_allocate(graph, layer.rows, sizeof *layer.factors);
    for (size_t i = 0; layer.factors && i < layer.rows; i++) {
        double scale = x_scale * tflite_scale(tflite_input_tensor(node, first + i / units));
        layer.factors[i] = fixed_factor_of(ldexp(scale, -GATE_INPUT_POWER));
    }
    return layer;
}

static graph_value *gate_inputs(model_graph *graph, const gate_layer *layer, fixed_value x,
                                graph_value *bias)
{
    graph_value *sums = quantized_sums(graph, x, layer->weights, NULL);

    if (bias)
        sums = q31_add(graph, sums, bias);
    sums = quantized_rescale(graph, sums, layer->factors, layer->rows, x.data->type == INGOT_I16);
    return q31_saturate(graph, sums, 16);
}

static graph_value *gated(model_graph *graph, graph_value *gate, graph_value *x, double ratio)
{
    return q31_scale(graph, graph_binary(graph, OP_MULTIPLY, gate, x),
                     ldexp(ratio, GATE_OUTPUT_POWER));
}

static graph_value *part_for_gate(model_graph *graph, const integer_lstm *lstm, graph_value *all,
                                  int64_t gate)
{
    int64_t units = (int64_t)lstm->recurrence.rows / LSTM_GATES;

    return graph_slice(graph, all, 1, gate * units, (gate + 1) * units);
}

/* Updates the two states, given what the input adds to the gates at this step. */
static void step_integer_lstm(model_graph *graph, integer_lstm *lstm, graph_value *from_input)
{
    const double gate_scale = ldexp(1, GATE_OUTPUT_POWER);
    graph_value *sums = gate_inputs(graph, &lstm->recurrence, lstm->hidden, NULL);

    sums = q31_saturate(graph, q31_add(graph, sums, graph_widen(graph, from_input)), 16);

    graph_value *gates = quantized_gate_16(graph, OP_SIGMOID, sums, GATE_INPUT_POWER);
    graph_value *news = quantized_gate_16(
        graph, OP_TANH, part_for_gate(graph, lstm, sums, CELL_GATE), GATE_INPUT_POWER);
    graph_value *cell = graph_widen(graph, lstm->cell.data);
    cell = gated(graph, part_for_gate(graph, lstm, gates, FORGET_GATE), cell, 1);
    news = gated(graph, part_for_gate(graph, lstm, gates, INPUT_GATE), news,
                 gate_scale / lstm->cell.scale);
    cell = q31_saturate(graph, q31_add(graph, cell, q31_saturate(graph, news, 16)), 16);
    if (lstm->cell_clip > 0) {
        double limit = floor(fmin((double)lstm->cell_clip / lstm->cell.scale, INT16_MAX));
        cell = graph_clip(graph, cell, -limit, limit);
    }
    lstm->cell.data = graph_cast(graph, cell, INGOT_I16);

    ingot_type type = lstm->hidden.data->type;
    graph_value *hidden = quantized_gate_16(graph, OP_TANH, cell, lstm->cell_power);
    hidden = gated(graph, part_for_gate(graph, lstm, gates, OUTPUT_GATE), hidden,
                   gate_scale / lstm->hidden.scale);
    hidden = q31_plus(graph, hidden, lstm->hidden.zero);
    lstm->hidden.data =
        graph_cast(graph, q31_saturate(graph, hidden, type == INGOT_I8 ? 8 : 16), type);
}

/* Returns each step's hidden state. A single step, as in streaming, needs no loop. */
static graph_value *run_integer_lstm(model_graph *graph, integer_lstm *lstm,
                                     graph_value *from_input, int time_axis)
{
    if (from_input->shape.dims[time_axis] == 1) {
        graph_value *axis = GRAPH_INTEGERS(graph, time_axis);
        step_integer_lstm(graph, lstm, graph_binary(graph, OP_SQUEEZE, from_input, axis));
        return graph_binary(graph, OP_UNSQUEEZE, lstm->hidden.data, axis);
    }

    graph_loop loop = {.trips = graph_size(graph, from_input, time_axis),
                       .initial = (graph_value *[]){lstm->hidden.data, lstm->cell.data},
                       .carried_count = 2,
                       .stacked_count = 1,
                       .keeps_shapes = true};
    if (!graph_begin_loop(graph, &loop))
        return &graph->broken;
    lstm->hidden.data = &loop.carried[0];
    lstm->cell.data = &loop.carried[1];
    step_integer_lstm(
        graph, lstm,
        GRAPH_ADD(graph, OP_GATHER, &(axis_attributes){time_axis}, from_input, loop.index));

    graph_value *next[] = {lstm->hidden.data, lstm->cell.data, lstm->hidden.data};
    graph_value *last = graph_end_loop(graph, &loop, NULL, next);
    if (!last)
        return &graph->broken;
    lstm->hidden.data = &last[0];
    lstm->cell.data = &last[1];
    return graph_move_axis(graph, &last[2], 3, 0, time_axis);
}

graph_value *quantized_lstm(tflite_node *node)
{
    if (!is_plain_lstm(node))
        return NULL;

    model_graph *graph = node->graph;
    fixed_value x = quantized_operand(node, LSTM_X);
    integer_lstm lstm = {.hidden = quantized_operand(node, LSTM_HIDDEN),
                         .cell = quantized_operand(node, LSTM_CELL),
                         .cell_clip = fb_float(node->options, TFL_LSTM_CELL_CLIP)};
    lstm.cell_power = (int)roundf(log2f(lstm.cell.scale));
    if (lstm.cell_power < LEAST_CELL_POWER || lstm.cell_power > 0)
        return TFLITE_UNSUPPORTED(node, "the cell's scale, 2^%d, is out of range", lstm.cell_power);
    lstm.recurrence = read_gates(node, LSTM_RECURRENCE, lstm.hidden.scale);

    graph_value *biases[LSTM_GATES];
    for (size_t i = 0; i < LSTM_GATES; i++)
        biases[i] = tflite_integers(node, LSTM_BIASES + i);

    gate_layer layer = read_gates(node, LSTM_WEIGHTS, x.scale);
    graph_value *from_input =
        gate_inputs(graph, &layer, x, graph_add(graph, OP_CONCAT, NULL, biases, LSTM_GATES));
    int time_axis = !fb_byte(node->options, TFL_SEQUENCE_LSTM_IS_TIME_MAJOR);
    graph_value *y =
        run_integer_lstm(graph, &lstm, graph_cast(graph, from_input, INGOT_I16), time_axis);
    tflite_update_state(node, LSTM_HIDDEN, lstm.hidden.data);
    tflite_update_state(node, LSTM_CELL, lstm.cell.data);
    return y;
}
