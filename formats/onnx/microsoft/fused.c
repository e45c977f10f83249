/* ONNX Runtime's fused layers and activations. They are taken apart, and the passes fuse anew. */
#include <math.h>
#include <string.h>

#include "formats/graph/composites/elementwise.h"
#include "formats/onnx/node.h"

extern const onnx_lowering onnx_layer_lowerings[];

/* Lowers the node as the standard layer whose inputs and attributes it extends. */
static graph_value *lower_as_layer(onnx_node *node, const char *type)
{
    const onnx_lowering *row = onnx_layer_lowerings;

    while (strcmp(row->type, type) != 0)
        row++;
    return row->lower(node);
}

/* `parameters` has the first `count` of the activation's. */
static graph_value *fused_activation(onnx_node *node, graph_value *x, const float *parameters,
                                     size_t count)
{
    enum { NONE, RELU, TANH, SIGMOID, LEAKY_RELU, CLIP, HARD_SIGMOID };
    static const size_t needed[] = {[LEAKY_RELU] = 1, [CLIP] = 2, [HARD_SIGMOID] = 2};
    model_graph *graph = node->graph;
    uint32_t kind = onnx_choice(
        node, "activation",
        (const char *[]){"", "Relu", "Tanh", "Sigmoid", "LeakyRelu", "Clip", "HardSigmoid", NULL});

    if (count < needed[kind])
        return ONNX_INVALID(node, "its activation needs %zu parameters", needed[kind]);
    switch (kind) {
    case RELU:
        return graph_clip(graph, x, 0, INFINITY);
    case TANH:
    case SIGMOID:
        return graph_unary(graph, kind == TANH ? OP_TANH : OP_SIGMOID, x);
    case LEAKY_RELU:
        return graph_leaky_relu(graph, x, parameters[0]);
    case CLIP:
        return graph_clip(graph, x, parameters[0], parameters[1]);
    case HARD_SIGMOID:
        return graph_hard_sigmoid(graph, x, parameters[0], parameters[1]);
    default:
        return x;
    }
}

static graph_value *lower_fused_conv(onnx_node *node)
{
    graph_value *y = lower_as_layer(node, "Conv");
    float parameters[2] = {0};
    size_t count = 0;

    if (onnx_optional(node, 3))
        y = graph_binary(node->graph, OP_ADD, y, onnx_input(node, 3));
    if (onnx_has(node, "activation_params")) {
        graph_value *list = onnx_attribute_value(node, onnx_attribute(node, "activation_params"));
        if (list->type == INGOT_F32 && list->is_constant)
            count = size_min(graph_value_bytes(list) / sizeof(float), COUNT_OF(parameters));
        if (count)
            memcpy(parameters, list->data, count * sizeof(float));
    }
    return fused_activation(node, y, parameters, count);
}

static graph_value *lower_fused_gemm(onnx_node *node)
{
    float parameters[] = {onnx_float(node, "activation_alpha", 0),
                          onnx_float(node, "activation_beta", 0)};
    size_t count = onnx_has(node, "activation_alpha") ? 1U + onnx_has(node, "activation_beta") : 0;

    return fused_activation(node, lower_as_layer(node, "Gemm"), parameters, count);
}

/* An operand whose rows are its first axis has them moved behind the batch. */
static graph_value *batched_operand(onnx_node *node, size_t index, const char *flag)
{
    graph_value *x = onnx_input(node, index);

    if (!onnx_int(node, flag, 0))
        return x;

    int rank = onnx_rank(node, x);
    return graph_move_axis(node->graph, x, rank, 0, rank - 2);
}

static graph_value *lower_fused_matmul(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *a = batched_operand(node, 0, "transBatchA");
    graph_value *b = batched_operand(node, 1, "transBatchB");
    matmul_attributes attributes = {onnx_int(node, "transB", 0) != 0};

    if (onnx_int(node, "transA", 0) && onnx_rank(node, a) > 1)
        a = graph_move_axis(graph, a, a->shape.rank, a->shape.rank - 2, a->shape.rank - 1);
    return graph_with_number(graph, OP_MULTIPLY, GRAPH_ADD(graph, OP_MATMUL, &attributes, a, b),
                             onnx_float(node, "alpha", 1));
}

static graph_value *lower_biased_gelu(onnx_node *node)
{
    graph_value *x = onnx_input(node, 0);
    graph_value *bias = onnx_optional(node, 1);

    return graph_unary(node->graph, node->code,
                       bias ? graph_binary(node->graph, OP_ADD, x, bias) : x);
}

static graph_value *lower_quick_gelu(onnx_node *node)
{
    return graph_swish(node->graph, onnx_input(node, 0), onnx_float(node, "alpha", 1.702f));
}

const onnx_lowering onnx_fused_lowerings[] = {
    {"com.microsoft.BiasGelu", lower_biased_gelu, OP_GELU, WIDENED},
    {"com.microsoft.FastGelu", lower_biased_gelu, OP_GELU_TANH, WIDENED},
    {"com.microsoft.FusedConv", lower_fused_conv, OP_NONE, AS_FLOATS},
    {"com.microsoft.FusedGemm", lower_fused_gemm, OP_NONE, WIDENED},
    {"com.microsoft.FusedMatMul", lower_fused_matmul, OP_NONE, WIDENED},
    {"com.microsoft.Gelu", onnx_lower_as_it_is, OP_GELU, WIDENED},
    {"com.microsoft.QuickGelu", lower_quick_gelu, OP_NONE, WIDENED},
    {NULL, NULL, OP_NONE, AS_GIVEN},
};
