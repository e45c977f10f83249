/* Fourier transforms, and the windows and filters that go with them. */
#include <math.h>

#include "formats/graph/expressions.h"
#include "formats/onnx/node.h"

static graph_value *lower_dft(onnx_node *node)
{
    dft_attributes attributes = {onnx_int(node, "inverse", 0) != 0,
                                 onnx_int(node, "onesided", 0) != 0};
    graph_value *axis = node->opset < 20 ? GRAPH_INTEGERS(node->graph, onnx_int32(node, "axis", 1))
                                         : onnx_optional(node, 2);

    return GRAPH_ADD(node->graph, OP_DFT, &attributes, onnx_input(node, 0), onnx_optional(node, 1),
                     axis);
}

static graph_value *lower_stft(onnx_node *node)
{
    model_graph *graph = node->graph;
    dft_attributes attributes = {.one_sided = onnx_int(node, "onesided", 1) != 0};
    graph_value *x = onnx_input(node, 0);
    graph_value *window = onnx_optional(node, 2);
    graph_value *length = onnx_optional(node, 3);
    graph_value *samples = graph_size(graph, x, 1);

    if (onnx_rank(node, x) == 2) /* as PyTorch exports a real signal */
        x = graph_binary(graph, OP_UNSQUEEZE, x, GRAPH_INTEGERS(graph, 2));
    if (!length)
        length = window ? graph_size(graph, window, 0) : samples;

    graph_value *end =
        graph_with_number(graph, OP_ADD, graph_binary(graph, OP_SUBTRACT, samples, length), 1);
    graph_value *starts = GRAPH_ADD(graph, OP_RANGE, NULL, graph_number(graph, INGOT_I64, 0), end,
                                    onnx_input(node, 1));
    starts = graph_append_axes(graph, starts, 1);

    graph_value *places = graph_binary(graph, OP_ADD, starts, graph_positions(graph, length));
    graph_value *frames = GRAPH_ADD(graph, OP_GATHER, &(axis_attributes){1}, x, places);
    if (window)
        frames = graph_binary(graph, OP_MULTIPLY, frames, graph_append_axes(graph, window, 1));
    return GRAPH_ADD(graph, OP_DFT, &attributes, frames);
}

static graph_value *input_as_double(onnx_node *node, size_t index)
{
    return graph_cast(node->graph, onnx_input(node, index), INGOT_F64);
}

static graph_value *in_output_datatype(onnx_node *node, graph_value *y)
{
    return graph_cast(node->graph, y, onnx_type(node, "output_datatype", INGOT_F32));
}

/* a - b cos(t) + c cos(2t), over one turn of t. As a polynomial in cos(t), it needs one cosine. */
static graph_value *cosine_window(onnx_node *node, double a, double b, double c)
{
    model_graph *graph = node->graph;
    graph_value *size = input_as_double(node, 0);
    graph_value *period =
        graph_with_number(graph, OP_SUBTRACT, size, !onnx_int(node, "periodic", 1));
    graph_value *turns = graph_binary(graph, OP_DIVIDE, graph_positions(graph, size), period);
    graph_value *cosine =
        graph_unary(graph, OP_COS, graph_with_number(graph, OP_MULTIPLY, turns, 2 * acos(-1)));
    graph_value *y = graph_with_number(graph, OP_MULTIPLY, cosine, 2 * c);

    y = graph_binary(graph, OP_MULTIPLY, graph_with_number(graph, OP_SUBTRACT, y, b), cosine);
    return in_output_datatype(node, graph_with_number(graph, OP_ADD, y, a - c));
}

static graph_value *lower_hann_window(onnx_node *node)
{
    return cosine_window(node, 0.5, 0.5, 0);
}

static graph_value *lower_hamming_window(onnx_node *node)
{
    return cosine_window(node, 25.0 / 46, 21.0 / 46, 0);
}

static graph_value *lower_blackman_window(onnx_node *node)
{
    return cosine_window(node, 0.42, 0.5, 0.08);
}

/* The frequency bins at which the triangles start, peak and end. They are evenly spaced in mels,
 * that is in log(700 + hertz). */
static graph_value *mel_corners(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *count = graph_with_number(graph, OP_ADD, input_as_double(node, 0), 2);
    graph_value *low = graph_with_number(graph, OP_ADD, input_as_double(node, 3), 700);
    graph_value *high = graph_with_number(graph, OP_ADD, input_as_double(node, 4), 700);
    graph_value *shares = graph_binary(graph, OP_DIVIDE, graph_positions(graph, count), count);
    graph_value *y =
        graph_binary(graph, OP_POWER, graph_binary(graph, OP_DIVIDE, high, low), shares);

    y = graph_with_number(graph, OP_SUBTRACT, graph_binary(graph, OP_MULTIPLY, y, low), 700);
    y = graph_binary(graph, OP_MULTIPLY, y,
                     graph_with_number(graph, OP_ADD, input_as_double(node, 1), 1));
    return graph_unary(graph, OP_FLOOR,
                       graph_binary(graph, OP_DIVIDE, y, input_as_double(node, 2)));
}

static graph_value *lower_mel_weight_matrix(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *corners = mel_corners(node);
    graph_value *starts = graph_slice(graph, corners, 0, 0, -2);
    graph_value *peaks = graph_slice(graph, corners, 0, 1, -1);
    graph_value *ends = graph_slice(graph, corners, 0, 2, INT64_MAX);
    graph_value *half =
        graph_with_number(graph, OP_DIVIDE, graph_widen(graph, onnx_input(node, 1)), 2);
    graph_value *bins = graph_positions(graph, graph_with_number(graph, OP_ADD, half, 1));

    bins = graph_append_axes(graph, graph_cast(graph, bins, INGOT_F64), 1);

    graph_value *feet =
        GRAPH_ADD(graph, OP_WHERE, NULL, graph_binary(graph, OP_LESS, bins, peaks), starts, ends);
    graph_value *rise = graph_binary(graph, OP_SUBTRACT, bins, feet);
    graph_value *run = graph_binary(graph, OP_SUBTRACT, peaks, feet);
    graph_value *side = graph_clip(graph, graph_binary(graph, OP_DIVIDE, rise, run), 0, 1);
    /* A side of no width adds nothing, and the peak is 1 even then. */
    graph_value *is_upright = graph_with_number(graph, OP_EQUAL, run, 0);
    graph_value *spike = graph_cast(graph, graph_binary(graph, OP_EQUAL, bins, peaks), INGOT_F64);
    return in_output_datatype(node, GRAPH_ADD(graph, OP_WHERE, NULL, is_upright, spike, side));
}

const onnx_lowering onnx_signal_lowerings[] = {
    {"BlackmanWindow", lower_blackman_window, OP_NONE, AS_GIVEN},
    {"DFT", lower_dft, OP_NONE, WIDENED},
    {"HammingWindow", lower_hamming_window, OP_NONE, AS_GIVEN},
    {"HannWindow", lower_hann_window, OP_NONE, AS_GIVEN},
    {"MelWeightMatrix", lower_mel_weight_matrix, OP_NONE, AS_GIVEN},
    {"STFT", lower_stft, OP_NONE, WIDENED},
    {NULL, NULL, OP_NONE, AS_GIVEN},
};
