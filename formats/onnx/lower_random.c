/* Noise. It is the same at every run, and is not the noise of any other runtime. */
#include <string.h>

#include "formats/flat/checksum.h"
#include "formats/onnx/node.h"
#include "formats/onnx/tensor.h"

#define TWO_PI 6.283185307179586

/* In the shape of input 0, or else of the attribute. Without a seed, each node has its own. */
static graph_value *uniform_noise(onnx_node *node, uint32_t stream)
{
    model_graph *graph = node->graph;
    graph_value *like = onnx_optional(node, 0);
    float seed = onnx_float(node, "seed", 0);
    uint64_t hash = onnx_has(node, "seed")
                        ? checksum_of(&seed, sizeof seed)
                        : checksum_of(graph->origin, strlen(graph->origin)) + graph->node_count;

    return GRAPH_ADD(graph, OP_RANDOM, &(random_attributes){2 * (uint32_t)hash + stream},
                     like ? graph_unary(graph, OP_SHAPE, like) : onnx_list(node, "shape", 0));
}

static graph_value *in_asked_type(onnx_node *node, graph_value *noise)
{
    const graph_value *like = onnx_optional(node, 0);
    ingot_type type = like ? like->type : INGOT_F32;

    if (onnx_has(node, "dtype"))
        type = onnx_element_type(node->graph, (uint64_t)onnx_int(node, "dtype", 0));
    return graph_cast(node->graph, noise, type);
}

static graph_value *spread_noise(onnx_node *node, graph_value *noise, double scale, double shift)
{
    noise = graph_with_number(node->graph, OP_MULTIPLY, noise, scale);
    return in_asked_type(node, graph_with_number(node->graph, OP_ADD, noise, shift));
}

static graph_value *lower_uniform(onnx_node *node)
{
    double low = onnx_float(node, "low", 0);

    return spread_noise(node, uniform_noise(node, 0), onnx_float(node, "high", 1) - low, low);
}

/* By the Box-Muller transform. */
static graph_value *lower_normal(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *logarithm = graph_unary(graph, OP_LOG, uniform_noise(node, 0));
    graph_value *radius =
        graph_unary(graph, OP_SQRT, graph_with_number(graph, OP_MULTIPLY, logarithm, -2));
    graph_value *angle = graph_with_number(graph, OP_MULTIPLY, uniform_noise(node, 1), TWO_PI);

    return spread_noise(node,
                        graph_binary(graph, OP_MULTIPLY, radius, graph_unary(graph, OP_COS, angle)),
                        onnx_float(node, "scale", 1), onnx_float(node, "mean", 0));
}

static graph_value *lower_bernoulli(onnx_node *node)
{
    graph_value *chances = graph_cast(node->graph, onnx_input(node, 0), INGOT_F32);

    return in_asked_type(node, graph_binary(node->graph, OP_LESS, uniform_noise(node, 0), chances));
}

const onnx_lowering onnx_random_lowerings[] = {
    {"Bernoulli", lower_bernoulli, OP_NONE, AS_GIVEN},
    {"RandomNormal", lower_normal, OP_NONE, AS_GIVEN},
    {"RandomNormalLike", lower_normal, OP_NONE, AS_GIVEN},
    {"RandomUniform", lower_uniform, OP_NONE, AS_GIVEN},
    {"RandomUniformLike", lower_uniform, OP_NONE, AS_GIVEN},
    {NULL, NULL, OP_NONE, AS_GIVEN},
};
