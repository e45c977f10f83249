/* Noise. Each distribution has three kinds of layer, which differ in where the shape comes from:
 * OP_SHAPE marks those that take their input's, and OP_IDENTITY those whose input is one. */
#include "formats/coreml/network/layer.h"
#include "formats/graph/composites/elementwise.h"

enum { SEED = 1 };

static noise_source seeded_source(const coreml_layer *layer)
{
    int64_t seed = (int64_t)layer_field(layer, SEED).scalar;

    return (noise_source){.has_seed = seed != -1, .seed = (float)seed};
}

static noise_source shaped_source(coreml_layer *layer, uint32_t shape_field)
{
    noise_source source = seeded_source(layer);

    if (layer->code == OP_SHAPE)
        source.sizes = graph_unary(layer->graph, OP_SHAPE, layer_raw(layer, 0));
    else if (layer->code == OP_IDENTITY)
        source.sizes = layer_as(layer, 0, INGOT_I64);
    else
        source.sizes = layer_list(layer, layer->params, shape_field);
    return source;
}

static graph_value *lower_uniform(coreml_layer *layer)
{
    enum { LOW = 2, HIGH, SHAPE };

    return graph_uniform_noise(layer->graph, shaped_source(layer, SHAPE), layer_float(layer, LOW),
                               layer_float(layer, HIGH));
}

static graph_value *lower_normal(coreml_layer *layer)
{
    enum { MEAN = 2, DEVIATION, SHAPE };

    return graph_normal_noise(layer->graph, shaped_source(layer, SHAPE), layer_float(layer, MEAN),
                              layer_float(layer, DEVIATION));
}

static graph_value *lower_bernoulli(coreml_layer *layer)
{
    enum { CHANCE = 2, SHAPE };
    graph_value *chance = graph_number(layer->graph, INGOT_F32, layer_float(layer, CHANCE));

    return graph_bernoulli_noise(layer->graph, shaped_source(layer, SHAPE), chance);
}

static graph_value *lower_categorical(coreml_layer *layer)
{
    enum { COUNT = 2, HAS_LOGITS, EPSILON, TEMPERATURE };
    model_graph *graph = layer->graph;
    graph_value *x = layer_input(layer, 0);

    if (!layer_flag(layer, HAS_LOGITS))
        x = graph_unary(graph, OP_LOG,
                        graph_with_number(graph, OP_ADD, x, layer_float(layer, EPSILON)));
    x = graph_with_number(graph, OP_DIVIDE, x, layer_nonzero(layer, TEMPERATURE, 1));
    x = GRAPH_ADD(graph, OP_SOFTMAX, &(axis_attributes){-1}, x);
    return graph_categorical_noise(graph, seeded_source(layer), x, layer_int(layer, COUNT));
}

const layer_lowering random_layers[] = {
    {"categoricalDistribution", 1230, lower_categorical, OP_NONE, LAYER_TRAILING},
    {"randomBernoulliDynamic", 1220, lower_bernoulli, OP_IDENTITY, 0},
    {"randomBernoulliLike", 1210, lower_bernoulli, OP_SHAPE, LAYER_TRAILING},
    {"randomBernoulliStatic", 1215, lower_bernoulli, OP_NONE, 0},
    {"randomNormalDynamic", 1180, lower_normal, OP_IDENTITY, 0},
    {"randomNormalLike", 1170, lower_normal, OP_SHAPE, LAYER_TRAILING},
    {"randomNormalStatic", 1175, lower_normal, OP_NONE, 0},
    {"randomUniformDynamic", 1200, lower_uniform, OP_IDENTITY, 0},
    {"randomUniformLike", 1190, lower_uniform, OP_SHAPE, LAYER_TRAILING},
    {"randomUniformStatic", 1195, lower_uniform, OP_NONE, 0},
    {NULL, 0, NULL, OP_NONE, 0},
};
