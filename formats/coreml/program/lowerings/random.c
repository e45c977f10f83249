/* Noise. */
#include "formats/coreml/program/operation.h"
#include "formats/graph/composites/elementwise.h"

static noise_source seeded_source(mil_operation *op)
{
    double seed = mil_real(op, "seed", -1);

    return (noise_source){.has_seed = seed != -1, .seed = (float)seed};
}

static noise_source shaped_source(mil_operation *op)
{
    noise_source source = seeded_source(op);

    source.sizes = mil_input_as(op, "shape", INGOT_I64);
    return source;
}

static graph_value *lower_uniform(mil_operation *op)
{
    return graph_uniform_noise(op->graph, shaped_source(op), mil_real(op, "low", 0),
                               mil_real(op, "high", 1));
}

static graph_value *lower_normal(mil_operation *op)
{
    return graph_normal_noise(op->graph, shaped_source(op), mil_real(op, "mean", 0),
                              mil_real(op, "stddev", 1));
}

static graph_value *lower_bernoulli(mil_operation *op)
{
    graph_value *chance = graph_number(op->graph, INGOT_F32, mil_real(op, "prob", 0.5));

    return graph_bernoulli_noise(op->graph, shaped_source(op), chance);
}

static graph_value *lower_categorical(mil_operation *op)
{
    enum { LOGITS, PROBABILITIES };
    graph_value *x = mil_input_as(op, "x", INGOT_F32);

    if (mil_choice(op, "mode", (const char *[]){"logits", "probs", NULL}) == LOGITS)
        x = GRAPH_ADD(op->graph, OP_SOFTMAX, &(axis_attributes){-1}, x);
    return graph_categorical_noise(op->graph, seeded_source(op), x, mil_int(op, "size", 1));
}

const mil_lowering random_operations[] = {
    {"random_bernoulli", lower_bernoulli, OP_NONE},
    {"random_categorical", lower_categorical, OP_NONE},
    {"random_normal", lower_normal, OP_NONE},
    {"random_uniform", lower_uniform, OP_NONE},
    {NULL, NULL, OP_NONE},
};
