/* Noise. */
#include "formats/graph/composites/elementwise.h"
#include "formats/onnx/node.h"

/* In the shape of input 0, or else of the attribute. */
static noise_source read_source(onnx_node *node)
{
    graph_value *like = onnx_optional(node, 0);

    return (noise_source){like ? graph_unary(node->graph, OP_SHAPE, like)
                               : onnx_list(node, "shape", 0),
                          onnx_has(node, "seed"), onnx_float(node, "seed", 0)};
}

static graph_value *in_asked_type(onnx_node *node, graph_value *noise)
{
    const graph_value *like = onnx_optional(node, 0);
    ingot_type type = onnx_type(node, "dtype", like ? like->type : INGOT_F32);

    return graph_cast(node->graph, noise, type);
}

static graph_value *lower_uniform(onnx_node *node)
{
    float low = onnx_float(node, "low", 0);
    float high = onnx_float(node, "high", 1);

    return in_asked_type(node, graph_uniform_noise(node->graph, read_source(node), low, high));
}

static graph_value *lower_normal(onnx_node *node)
{
    float mean = onnx_float(node, "mean", 0);
    float scale = onnx_float(node, "scale", 1);

    return in_asked_type(node, graph_normal_noise(node->graph, read_source(node), mean, scale));
}

static graph_value *lower_bernoulli(onnx_node *node)
{
    graph_value *chances = graph_cast(node->graph, onnx_input(node, 0), INGOT_F32);

    return in_asked_type(node, graph_bernoulli_noise(node->graph, read_source(node), chances));
}

const onnx_lowering onnx_random_lowerings[] = {
    {"Bernoulli", lower_bernoulli, OP_NONE, AS_GIVEN},
    {"RandomNormal", lower_normal, OP_NONE, AS_GIVEN},
    {"RandomNormalLike", lower_normal, OP_NONE, AS_GIVEN},
    {"RandomUniform", lower_uniform, OP_NONE, AS_GIVEN},
    {"RandomUniformLike", lower_uniform, OP_NONE, AS_GIVEN},
    {NULL, NULL, OP_NONE, AS_GIVEN},
};
