/* Activations, and softmax. */
#include <math.h>

#include "formats/coreml/network/layer.h"
#include "formats/graph/composites/elementwise.h"
#include "formats/graph/expressions.h"

enum { ALPHA = 1, BETA };

enum {
    LINEAR = 5,
    RELU = 10,
    LEAKY_RELU = 15,
    THRESHOLDED_RELU = 20,
    PRELU = 25,
    TANH = 30,
    SCALED_TANH = 31,
    SIGMOID = 40,
    HARD_SIGMOID = 41,
    ELU = 50,
    SOFTSIGN = 60,
    SOFTPLUS = 70,
    PARAMETRIC_SOFTPLUS = 71,
};

/* One weight, or one for each channel. */
static graph_value *channel_weights(coreml_layer *layer, pb_bytes params, uint32_t field)
{
    graph_value *weights = layer_weight_vector(layer, pb_find(params, field).bytes);

    if (weights->shape.dims[0] == 0)
        return LAYER_INVALID(layer, "its weights are missing");
    if (weights->shape.dims[0] == 1)
        return weights;
    layer_rank(layer, 0, 3);
    return graph_append_axes(layer->graph, weights, 2);
}

static graph_value *lower_activation(coreml_layer *layer)
{
    model_graph *graph = layer->graph;
    graph_value *x = layer_input(layer, 0);
    pb_field kind = pb_choice(layer->params, LINEAR);
    float alpha = pb_float(pb_find(kind.bytes, ALPHA).scalar);
    float beta = pb_float(pb_find(kind.bytes, BETA).scalar);

    layer_ask(layer, layer->params, kind.number);
    EXPECT_FIELDS(graph, "its activation", kind.bytes, ALPHA, BETA);
    switch (kind.number) {
    case LINEAR:
        return graph_affine(graph, x, alpha, beta);
    case RELU:
        return graph_clamp(graph, x, 0, INFINITY);
    case LEAKY_RELU:
        return graph_leaky_relu(graph, x, alpha);
    case THRESHOLDED_RELU:
        return graph_zero_below(graph, x, alpha);
    case PRELU:
        return graph_binary(graph, OP_PRELU, x, channel_weights(layer, kind.bytes, ALPHA));
    case TANH:
        return graph_unary(graph, OP_TANH, x);
    case SCALED_TANH:
        return graph_scaled_tanh(graph, x, alpha, beta);
    case SIGMOID:
        return graph_unary(graph, OP_SIGMOID, x);
    case HARD_SIGMOID:
        return graph_hard_sigmoid(graph, x, alpha, beta);
    case ELU:
        return graph_elu(graph, x, alpha, 1);
    case SOFTSIGN:
        return graph_softsign(graph, x);
    case SOFTPLUS:
        return graph_unary(graph, OP_SOFTPLUS, x);
    case PARAMETRIC_SOFTPLUS:
        return graph_scaled_softplus(graph, x, channel_weights(layer, kind.bytes, ALPHA),
                                     channel_weights(layer, kind.bytes, BETA));
    default:
        return LAYER_UNSUPPORTED(layer, "activation %u is unknown", (unsigned)kind.number);
    }
}

static graph_value *lower_clamped_relu(coreml_layer *layer)
{
    return graph_clamped_relu(layer->graph, layer_input(layer, 0), layer_float(layer, ALPHA),
                              layer_float(layer, BETA));
}

static graph_value *lower_gelu(coreml_layer *layer)
{
    enum { MODE = 1 };

    return graph_gelu(layer->graph, layer_input(layer, 0),
                      layer_mode(layer, MODE, GELU_FORM_COUNT));
}

static graph_value *lower_softmax(coreml_layer *layer)
{
    return GRAPH_ADD(layer->graph, OP_SOFTMAX, &(axis_attributes){-3}, layer_input(layer, 0));
}

static graph_value *lower_softmax_nd(coreml_layer *layer)
{
    enum { AXIS = 1 };

    return GRAPH_ADD(layer->graph, OP_SOFTMAX, &(axis_attributes){layer_int(layer, AXIS)},
                     layer_input(layer, 0));
}

const layer_lowering activation_layers[] = {
    {"activation", 130, lower_activation, OP_NONE, LAYER_TRAILING},
    {"clampedReLU", 1460, lower_clamped_relu, OP_NONE, LAYER_TRAILING},
    {"gelu", 795, lower_gelu, OP_NONE, LAYER_TRAILING},
    {"softmax", 175, lower_softmax, OP_NONE, LAYER_TRAILING},
    {"softmaxND", 950, lower_softmax_nd, OP_NONE, 0},
    {NULL, 0, NULL, OP_NONE, 0},
};
