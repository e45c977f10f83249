/* Activations, and softmax. */
#include <math.h>

#include "formats/coreml/program/operation.h"
#include "formats/graph/composites/elementwise.h"
#include "formats/graph/composites/layers.h"

static graph_value *real_x(mil_operation *op)
{
    return mil_input_as(op, "x", INGOT_F32);
}

static graph_value *lower_function(mil_operation *op)
{
    return graph_unary(op->graph, op->code, real_x(op));
}

static graph_value *lower_relu(mil_operation *op)
{
    return graph_clamp(op->graph, real_x(op), 0, INFINITY);
}

static graph_value *lower_relu6(mil_operation *op)
{
    return graph_clamp(op->graph, real_x(op), 0, 6);
}

static graph_value *lower_leaky_relu(mil_operation *op)
{
    return graph_leaky_relu(op->graph, real_x(op), mil_real(op, "alpha", 0.01));
}

static graph_value *lower_clamped_relu(mil_operation *op)
{
    return graph_clamped_relu(op->graph, real_x(op), mil_real(op, "alpha", 0),
                              mil_real(op, "beta", INFINITY));
}

static graph_value *lower_thresholded_relu(mil_operation *op)
{
    return graph_zero_below(op->graph, real_x(op), mil_real(op, "alpha", 1));
}

static graph_value *lower_elu(mil_operation *op)
{
    return graph_elu(op->graph, real_x(op), mil_real(op, "alpha", 1), 1);
}

static graph_value *lower_gelu(mil_operation *op)
{
    static const char *const forms[] = {"EXACT", "TANH_APPROXIMATION", "SIGMOID_APPROXIMATION",
                                        NULL};

    return graph_gelu(op->graph, real_x(op), mil_choice(op, "mode", forms));
}

static graph_value *lower_linear_activation(mil_operation *op)
{
    return graph_affine(op->graph, real_x(op), mil_real(op, "alpha", 1), mil_real(op, "beta", 0));
}

static graph_value *lower_scaled_tanh(mil_operation *op)
{
    return graph_scaled_tanh(op->graph, real_x(op), mil_real(op, "alpha", 1),
                             mil_real(op, "beta", 1));
}

static graph_value *lower_hard_sigmoid(mil_operation *op)
{
    return graph_hard_sigmoid(op->graph, real_x(op), mil_real(op, "alpha", 0.2),
                              mil_real(op, "beta", 0.5));
}

static graph_value *lower_softsign(mil_operation *op)
{
    return graph_softsign(op->graph, real_x(op));
}

static graph_value *channel_operand(mil_operation *op, const char *name, const graph_value *x)
{
    return graph_per_channel(op->graph, mil_input_as(op, name, INGOT_F32), x->shape.rank);
}

static graph_value *lower_prelu(mil_operation *op)
{
    graph_value *x = real_x(op);

    return graph_binary(op->graph, OP_PRELU, x, channel_operand(op, "alpha", x));
}

static graph_value *lower_parametric_softplus(mil_operation *op)
{
    graph_value *x = real_x(op);

    return graph_scaled_softplus(op->graph, x, channel_operand(op, "alpha", x),
                                 channel_operand(op, "beta", x));
}

static graph_value *lower_softmax(mil_operation *op)
{
    return GRAPH_ADD(op->graph, OP_SOFTMAX, &(axis_attributes){mil_int(op, "axis", -1)},
                     real_x(op));
}

const mil_lowering activation_operations[] = {
    {"clamped_relu", lower_clamped_relu, OP_NONE},
    {"elu", lower_elu, OP_NONE},
    {"gelu", lower_gelu, OP_NONE},
    {"leaky_relu", lower_leaky_relu, OP_NONE},
    {"linear_activation", lower_linear_activation, OP_NONE},
    {"prelu", lower_prelu, OP_NONE},
    {"relu", lower_relu, OP_NONE},
    {"relu6", lower_relu6, OP_NONE},
    {"scaled_tanh", lower_scaled_tanh, OP_NONE},
    {"sigmoid", lower_function, OP_SIGMOID},
    {"sigmoid_hard", lower_hard_sigmoid, OP_NONE},
    {"silu", lower_function, OP_SILU},
    {"softmax", lower_softmax, OP_NONE},
    {"softplus", lower_function, OP_SOFTPLUS},
    {"softplus_parametric", lower_parametric_softplus, OP_NONE},
    {"softsign", lower_softsign, OP_NONE},
    {"thresholded_relu", lower_thresholded_relu, OP_NONE},
    {NULL, NULL, OP_NONE},
};
