/* LSTM, GRU and RNN: their attributes, layouts and directions. */
#include <math.h>

#include "formats/graph/composites/quantized.h"
#include "formats/graph/composites/recurrent.h"
#include "formats/onnx/node.h"
#include "formats/onnx/schema.h"

enum {
    RNN_X,
    RNN_WEIGHTS,
    RNN_RECURRENCE,
    RNN_BIASES,
    RNN_LENGTHS,
    RNN_INITIAL,
    RNN_PEEPHOLES = 7,
    RNN_QUANTIZATION, /* a scale and a zero point for the weights, then for the recurrence */
};
enum { RNN_FORWARD, RNN_REVERSE, RNN_BIDIRECTIONAL };

/* With the defaults of the parameters; NAN where it has no such parameter. */
static const struct {
    const char *name;
    float alpha;
    float beta;
} gate_names[GATE_FUNCTION_COUNT] = {
    [GATE_SIGMOID] = {"Sigmoid", NAN, NAN},
    [GATE_TANH] = {"Tanh", NAN, NAN},
    [GATE_RELU] = {"Relu", NAN, NAN},
    [GATE_AFFINE] = {"Affine", 1, 0},
    [GATE_LEAKY_RELU] = {"LeakyRelu", 0.01f, NAN},
    [GATE_THRESHOLDED_RELU] = {"ThresholdedRelu", 1, NAN},
    [GATE_SCALED_TANH] = {"ScaledTanh", 1, 1},
    [GATE_HARD_SIGMOID] = {"HardSigmoid", 0.2f, 0.5f},
    [GATE_ELU] = {"Elu", 1, NAN},
    [GATE_SOFTSIGN] = {"Softsign", NAN, NAN},
    [GATE_SOFTPLUS] = {"Softplus", NAN, NAN},
};

/* What is left of the three lists that describe the activations. */
typedef struct {
    pb_bytes names;
    pb_scalars alphas;
    pb_scalars betas;
} gate_lists;

/* Only the functions that have a parameter take one off its list. */
static float next_gate_parameter(pb_scalars *list, float fallback)
{
    uint64_t bits = 0;

    return !isnan(fallback) && pb_next_scalar(list, &bits) ? pb_float(bits) : fallback;
}

static gate_activation next_gate_activation(onnx_node *node, gate_lists *lists,
                                            gate_function fallback)
{
    pb_field name;

    if (!pb_next_of(&lists->names, ATTRIBUTE_STRINGS, &name))
        return (gate_activation){.function = fallback};
    for (gate_function i = 0; i < GATE_FUNCTION_COUNT; i++)
        if (pb_is(name.bytes, gate_names[i].name))
            return (gate_activation){i, next_gate_parameter(&lists->alphas, gate_names[i].alpha),
                                     next_gate_parameter(&lists->betas, gate_names[i].beta)};
    (void)ONNX_UNSUPPORTED(node, "the activation \"%.*s\" is not supported", PB_SHOW(name.bytes));
    return (gate_activation){0};
}

/* An input of rank 3, with the batch on axis 1; or NULL. The reshape makes its rank known. */
static graph_value *batch_second(onnx_node *node, graph_value *x)
{
    model_graph *graph = node->graph;

    if (x && x->shape.rank == RANK_UNKNOWN)
        x = GRAPH_ADD(graph, OP_RESHAPE, NULL, x, GRAPH_INTEGERS(graph, 0, 0, 0));
    if (x && x->shape.rank != 3)
        return ONNX_INVALID(node, "expected rank 3, got %s",
                            describe_tensor(x->type, &x->shape).text);
    return x && onnx_flag(node, "layout", false) ? graph_move_axis(graph, x, 3, 0, 1) : x;
}

static graph_value *of_direction(model_graph *graph, graph_value *x, int direction)
{
    return x ? graph_binary(graph, OP_GATHER, x, graph_number(graph, INGOT_I64, direction)) : NULL;
}

static void split_biases(model_graph *graph, recurrent_layer *layer, graph_value *both)
{
    for (int i = 0; both && i < 2; i++)
        layer->biases[i] =
            of_direction(graph, graph_reshape(graph, both, GRAPH_INTEGERS(graph, 2, -1)), i);
}

static recurrent_layer read_direction(onnx_node *node, cell_kind kind, int direction,
                                      gate_lists *lists)
{
    model_graph *graph = node->graph;
    const tensor_shape *recurrence = &onnx_input(node, RNN_RECURRENCE)->shape;
    recurrent_layer layer = {
        .kind = kind,
        .hidden = onnx_int(node, "hidden_size", recurrence->rank == 3 ? recurrence->dims[2] : 0),
        .clip = onnx_float(node, "clip", INFINITY),
        .couples_gates = kind == CELL_LSTM && onnx_int(node, "input_forget", 0),
        .resets_product = kind == CELL_GRU && onnx_int(node, "linear_before_reset", 0),
        .lengths = onnx_optional(node, RNN_LENGTHS)};

    layer.weights = of_direction(graph, onnx_input(node, RNN_WEIGHTS), direction);
    layer.recurrence = of_direction(graph, onnx_input(node, RNN_RECURRENCE), direction);
    if (kind == CELL_LSTM)
        layer.peepholes = of_direction(graph, onnx_optional(node, RNN_PEEPHOLES), direction);
    split_biases(graph, &layer, of_direction(graph, onnx_optional(node, RNN_BIASES), direction));
    for (size_t i = 0; i < (kind == CELL_LSTM ? COUNT_OF(layer.initial) : 1); i++)
        layer.initial[i] = of_direction(
            graph, batch_second(node, onnx_optional(node, RNN_INITIAL + i)), direction);
    for (int i = 0; i < cell_activation_count(kind); i++)
        layer.activations[i] =
            next_gate_activation(node, lists, i || kind == CELL_PLAIN ? GATE_TANH : GATE_SIGMOID);
    return layer;
}

static graph_value *lower_recurrent(onnx_node *node, cell_kind kind)
{
    model_graph *graph = node->graph;
    uint32_t way = onnx_choice(node, "direction",
                               (const char *[]){"forward", "reverse", "bidirectional", NULL});
    gate_lists lists = {
        onnx_attribute(node, "activations"),
        pb_scalars_of(onnx_attribute(node, "activation_alpha"), ATTRIBUTE_FLOATS, PB_FIXED32),
        pb_scalars_of(onnx_attribute(node, "activation_beta"), ATTRIBUTE_FLOATS, PB_FIXED32)};
    graph_value *x = batch_second(node, onnx_input(node, RNN_X));
    size_t count = size_min(node->output_count, kind == CELL_LSTM ? 3 : 2);

    for (int direction = 0; direction < (way == RNN_BIDIRECTIONAL ? 2 : 1); direction++) {
        recurrent_layer layer = read_direction(node, kind, direction, &lists);
        graph_value *results[RECURRENT_RESULTS];

        layer.is_reversed = direction || way == RNN_REVERSE;
        if (!graph_recurrent(graph, &layer, x, results))
            return &graph->broken;
        for (size_t i = 0; i < count; i++) {
            int32_t axis = i ? 0 : 1;
            graph_value *y =
                graph_binary(graph, OP_UNSQUEEZE, results[i], GRAPH_INTEGERS(graph, axis));
            node->outputs[i] = direction ? GRAPH_CONCAT(graph, axis, node->outputs[i], y) : y;
        }
    }
    for (size_t i = 0; i < count && onnx_flag(node, "layout", false); i++)
        node->outputs[i] = graph_move_axis(graph, node->outputs[i], i ? 3 : 4, i ? 1 : 2, 0);
    return node->outputs[0];
}

static graph_value *lower_gru(onnx_node *node)
{
    return lower_recurrent(node, CELL_GRU);
}

static graph_value *lower_lstm(onnx_node *node)
{
    return lower_recurrent(node, CELL_LSTM);
}

/* Its two matrices are 8-bit, and transposed. They are dequantized, and the input is left exact. */
static graph_value *lower_quantized_lstm(onnx_node *node)
{
    model_graph *graph = node->graph;

    for (size_t i = RNN_WEIGHTS; i <= RNN_RECURRENCE; i++) {
        size_t scale_input = RNN_QUANTIZATION + 2 * (i - RNN_WEIGHTS);
        graph_value *shape = GRAPH_INTEGERS(graph, 0, -1, 1);
        quantized_value matrix = {
            graph_move_axis(graph, onnx_input(node, i), 3, 2, 1),
            GRAPH_ADD(graph, OP_RESHAPE, NULL, onnx_input(node, scale_input), shape),
            GRAPH_ADD(graph, OP_RESHAPE, NULL, onnx_input(node, scale_input + 1), shape)};
        if (graph->status != INGOT_OK)
            return &graph->broken;
        node->inputs[i] = graph_dequantize(graph, matrix);
    }
    if (onnx_optional(node, RNN_LENGTHS))
        node->inputs[RNN_LENGTHS] = graph_widen(graph, node->inputs[RNN_LENGTHS]);
    return lower_recurrent(node, CELL_LSTM);
}

static graph_value *lower_rnn(onnx_node *node)
{
    return lower_recurrent(node, CELL_PLAIN);
}

const onnx_lowering onnx_recurrent_lowerings[] = {
    {"GRU", lower_gru, OP_NONE, WIDENED},
    {"LSTM", lower_lstm, OP_NONE, WIDENED},
    {"RNN", lower_rnn, OP_NONE, WIDENED},
    {"com.microsoft.DynamicQuantizeLSTM", lower_quantized_lstm, OP_NONE, AS_GIVEN},
    {NULL, NULL, OP_NONE, AS_GIVEN},
};
