/* Normalization. The channels are the second axis. */
#include "formats/coreml/program/operation.h"
#include "formats/graph/composites/layers.h"
#include "formats/graph/composites/movement.h"

static graph_norm read_norm(mil_operation *op)
{
    return (graph_norm){.scale = mil_optional(op, "gamma"),
                        .bias = mil_optional(op, "beta"),
                        .epsilon = (float)mil_real(op, "epsilon", 1e-5)};
}

static graph_value *lower_batch_norm(mil_operation *op)
{
    graph_value *x = mil_input(op, "x");
    graph_norm norm = read_norm(op);

    norm.mean = mil_input(op, "mean");
    norm.variance = mil_input(op, "variance");
    return graph_batch_norm(op->graph, x, &norm, x->shape.rank - 2);
}

static graph_value *lower_instance_norm(mil_operation *op)
{
    graph_value *x = mil_input(op, "x");
    graph_norm norm = read_norm(op);

    return graph_instance_norm(op->graph, x, &norm, x->shape.rank - 2);
}

static graph_value *lower_layer_norm(mil_operation *op)
{
    graph_value *x = mil_input(op, "x");
    graph_norm norm = read_norm(op);
    int32_t axes[INGOT_MAX_RANK] = {0};
    size_t count = mil_int32s(op, "axes", axes, COUNT_OF(axes));
    unsigned set = count ? graph_axis_set(op->graph, axes, count, x->shape.rank) : ~0U;

    return graph_layer_norm(op->graph, x, &norm, set);
}

static graph_value *lower_l2_norm(mil_operation *op)
{
    return graph_l2_normalize(op->graph, mil_input(op, "x"), 3, mil_real(op, "epsilon", 1e-6));
}

static graph_value *lower_response_norm(mil_operation *op)
{
    response_norm norm = {.axis = 1,
                          .size = mil_int(op, "size", 0),
                          .alpha = (float)mil_real(op, "alpha", 1e-4),
                          .beta = (float)mil_real(op, "beta", 0.75),
                          .bias = (float)mil_real(op, "k", 1)};

    return graph_response_norm(op->graph, mil_input(op, "x"), norm);
}

const mil_lowering norm_operations[] = {
    {"batch_norm", lower_batch_norm, OP_NONE},
    {"instance_norm", lower_instance_norm, OP_NONE},
    {"l2_norm", lower_l2_norm, OP_NONE},
    {"layer_norm", lower_layer_norm, OP_NONE},
    {"local_response_norm", lower_response_norm, OP_NONE},
    {NULL, NULL, OP_NONE},
};
