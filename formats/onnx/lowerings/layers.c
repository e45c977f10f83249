/* Matmul and other linear algebra, convolution and normalization. */
#include <math.h>

#include "formats/graph/composites/elementwise.h"
#include "formats/graph/composites/layers.h"
#include "formats/onnx/node.h"
#include "formats/onnx/schema.h"

/* A factor that is not whole takes integers by way of doubles. */
static graph_value *gemm_term(onnx_node *node, graph_value *x, float factor, bool is_real)
{
    if (is_real && x->type == INGOT_I64)
        x = graph_cast(node->graph, graph_cast(node->graph, x, node->result_type), INGOT_F64);
    return graph_with_number(node->graph, OP_MULTIPLY, x, factor);
}

static graph_value *lower_gemm(onnx_node *node)
{
    model_graph *graph = node->graph;
    matmul_attributes attributes = {onnx_int(node, "transB", 0) != 0};
    graph_value *a = onnx_input(node, 0);
    graph_value *c = onnx_optional(node, 2);
    float alpha = onnx_float(node, "alpha", 1);
    float beta = onnx_float(node, "beta", 1);
    bool is_real = alpha != floorf(alpha) || (c && beta != floorf(beta));

    if (onnx_int(node, "transA", 0))
        a = graph_move_axis(graph, a, 2, 0, 1);

    graph_value *y = GRAPH_ADD(graph, OP_MATMUL, &attributes, a, onnx_input(node, 1));
    y = gemm_term(node, y, alpha, is_real);
    if (c && beta != 0)
        y = graph_binary(graph, OP_ADD, y, gemm_term(node, c, beta, is_real));
    return y->type == a->type ? y : graph_cast(graph, y, node->result_type);
}

static graph_value *lower_conv(onnx_node *node)
{
    graph_value *x = onnx_input(node, 0);
    graph_value *weights = onnx_input(node, 1);
    window_attributes window =
        onnx_conv_window(node, weights, (weights->shape.rank < 0 ? x : weights)->shape.rank - 2);

    return graph_conv(node->graph, x, weights, onnx_optional(node, 2), onnx_int(node, "group", 1),
                      &window);
}

/* Replaces the running mean and variance by those of x, and gives the updated ones as outputs. */
static void use_batch_statistics(onnx_node *node, graph_value *x, graph_value **statistics)
{
    model_graph *graph = node->graph;
    double momentum = onnx_float(node, "momentum", 0.9f);
    int rank = onnx_rank(node, x);
    graph_value *axes = GRAPH_INTEGERS(graph, 0);

    if (onnx_int(node, "spatial", 1))
        axes = GRAPH_CONCAT(graph, 0, axes, graph_axes(graph, 2, rank));

    graph_value *mean = graph_reduce(graph, OP_REDUCE_MEAN, x, axes, true);
    graph_value *offset = graph_binary(graph, OP_SUBTRACT, x, mean);
    graph_value *squares = graph_binary(graph, OP_MULTIPLY, offset, offset);
    graph_value *own[] = {graph_binary(graph, OP_SQUEEZE, mean, axes),
                          graph_reduce(graph, OP_REDUCE_MEAN, squares, axes, false)};
    for (size_t i = 0; i < COUNT_OF(own); i++) {
        graph_value *kept = graph_with_number(graph, OP_MULTIPLY, statistics[i], momentum);
        graph_value *added = graph_with_number(graph, OP_MULTIPLY, own[i], 1 - momentum);
        if (i + 1 < node->output_count)
            node->outputs[i + 1] = graph_narrow(graph, graph_binary(graph, OP_ADD, kept, added),
                                                onnx_input(node, 3 + i)->type);
        statistics[i] = own[i];
    }
}

static graph_value *lower_batch_norm(onnx_node *node)
{
    enum { GAIN, BIAS, MEAN, VARIANCE, PARAMETERS };
    model_graph *graph = node->graph;
    graph_value *x = graph_widen(graph, onnx_input(node, 0));
    float epsilon = onnx_float(node, "epsilon", 1e-5f);
    graph_value *given[PARAMETERS];

    for (size_t i = 0; i < PARAMETERS; i++)
        given[i] = graph_cast(graph, graph_widen(graph, onnx_input(node, i + 1)), x->type);
    if (node->opset >= 14 ? onnx_int(node, "training_mode", 0) != 0
                          : node->output_count > 1 && !onnx_int(node, "is_test", 0))
        use_batch_statistics(node, x, given + MEAN);

    graph_norm norm = {given[GAIN], given[BIAS], given[MEAN], given[VARIANCE], epsilon};
    /* Before opset 9, each position could have its own statistics. */
    bool is_per_channel = node->opset >= 9 || onnx_rank(node, norm.scale) == 1;
    x = graph_batch_norm(graph, x, &norm,
                         is_per_channel && onnx_rank(node, x) > 2 ? x->shape.rank - 2 : 0);
    return graph_narrow(graph, x, onnx_input(node, 0)->type);
}

/* The optional outputs: the mean, and the inverse of the standard deviation. */
static void layer_norm_statistics(onnx_node *node, graph_value *x, layer_norm_attributes norm)
{
    model_graph *graph = node->graph;
    graph_value *axes = graph_axes(graph, norm.axis, norm.axis < 0 ? 0 : onnx_rank(node, x));
    graph_value *mean = graph_reduce(graph, OP_REDUCE_MEAN, x, axes, true);
    graph_value *offset = graph_binary(graph, OP_SUBTRACT, x, mean);
    graph_value *variance = graph_reduce(
        graph, OP_REDUCE_MEAN, graph_binary(graph, OP_MULTIPLY, offset, offset), axes, true);
    graph_value *inverse = graph_with_number(
        graph, OP_POWER, graph_with_number(graph, OP_ADD, variance, norm.epsilon), -0.5);
    ingot_type type = onnx_type(node, "stash_type", INGOT_F32);

    onnx_offer(node, 1, graph_narrow(graph, mean, type));
    onnx_offer(node, 2, graph_narrow(graph, inverse, type));
}

/* Whether a parameter has one element for each that is normalized together. */
static bool covers_axes(const graph_value *parameter, const graph_value *x, int axis)
{
    int first = axis < 0 ? axis + x->shape.rank : axis;

    if (!parameter)
        return true;
    if (first < 0 || first >= x->shape.rank)
        return false;

    tensor_shape normalized = shape_of(x->shape.rank - first, x->shape.dims + first);
    /* A vector longer than 1 cannot be broadcast, so it fits a last axis of unknown size. */
    return shapes_equal(&parameter->shape, &normalized) ||
           (normalized.rank == 1 && normalized.dims[0] < 0 && parameter->shape.rank == 1 &&
            parameter->shape.dims[0] > 1);
}

static graph_value *lower_layer_norm(onnx_node *node)
{
    model_graph *graph = node->graph;
    layer_norm_attributes norm = {onnx_int32(node, "axis", -1), onnx_float(node, "epsilon", 1e-5f)};
    graph_value *x = onnx_in_precision(node, onnx_input(node, 0), "stash_type");
    graph_value *scale = onnx_as_real(node, onnx_input(node, 1), x->type);
    graph_value *bias =
        onnx_optional(node, 2) ? onnx_as_real(node, onnx_input(node, 2), x->type) : NULL;
    graph_value *y = NULL;

    if (node->output_count > 1)
        layer_norm_statistics(node, x, norm);
    if (covers_axes(scale, x, norm.axis) && covers_axes(bias, x, norm.axis))
        y = GRAPH_ADD(graph, OP_LAYER_NORM, &norm, x, scale, bias);
    else
        y = graph_scale_shift(graph, GRAPH_ADD(graph, OP_LAYER_NORM, &norm, x), scale, bias);
    return graph_narrow(graph, y, onnx_input(node, 0)->type);
}

static graph_value *lower_einsum(onnx_node *node)
{
    pb_bytes equation = pb_find(onnx_attribute(node, "equation"), ATTRIBUTE_STRING).bytes;

    for (size_t i = 0; i < node->input_count; i++)
        onnx_rank(node, onnx_input(node, i));
    return graph_einsum(node->graph, graph_text(node->graph, equation.data, equation.size),
                        (value_list){node->inputs, node->input_count});
}

const onnx_lowering onnx_layer_lowerings[] = {
    {"BatchNormalization", lower_batch_norm, OP_NONE, AS_GIVEN},
    {"Conv", lower_conv, OP_NONE, AS_FLOATS},
    {"Det", onnx_lower_as_it_is, OP_DETERMINANT, WIDENED},
    {"Einsum", lower_einsum, OP_NONE, WIDENED},
    {"Gemm", lower_gemm, OP_NONE, WIDENED},
    {"LayerNormalization", lower_layer_norm, OP_NONE, AS_GIVEN},
    {"MatMul", onnx_lower_as_it_is, OP_MATMUL, WIDENED},
    {NULL, NULL, OP_NONE, AS_GIVEN},
};
