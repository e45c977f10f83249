/* Normalization by instance, group, length, moments or root mean square, and norms that are fused
 * with the sums before them. */
#include <math.h>

#include "formats/graph/composites/elementwise.h"
#include "formats/graph/composites/layers.h"
#include "formats/graph/expressions.h"
#include "formats/onnx/node.h"

static graph_norm read_norm(onnx_node *node, ingot_type type)
{
    return (graph_norm){.scale = onnx_as_real(node, onnx_input(node, 1), type),
                        .bias = onnx_as_real(node, onnx_input(node, 2), type),
                        .epsilon = onnx_float(node, "epsilon", 1e-5f)};
}

static graph_value *lower_instance_norm(onnx_node *node)
{
    graph_value *x = onnx_input(node, 0);
    graph_norm norm = read_norm(node, x->type);

    return graph_instance_norm(node->graph, x, &norm, onnx_rank(node, x) - 2);
}

/* Before opset 21, the scale and the bias are for groups, not for channels. */
static graph_value *lower_group_norm(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = onnx_in_precision(node, onnx_input(node, 0), "stash_type");
    int32_t groups = onnx_int32(node, "num_groups", 0);

    if (groups < 1)
        return ONNX_INVALID(node, "num_groups must be positive");

    graph_value *batch = graph_sizes(graph, x, 0, 1);
    graph_value *members = graph_with_number(graph, OP_DIVIDE, graph_sizes(graph, x, 1, 2), groups);
    graph_value *area = graph_size_product(graph, x, 2, INT64_MAX);
    graph_value *grouped =
        GRAPH_CONCAT(graph, 0, batch, GRAPH_INTEGERS(graph, groups), members, area);
    graph_norm norm = read_norm(node, x->type);
    graph_norm plain = {.epsilon = norm.epsilon};
    graph_value *y = graph_reshape(graph, x, grouped);

    y = graph_instance_norm(graph, y, node->opset < 21 ? &norm : &plain, 2);
    y = graph_reshape(graph, y, graph_unary(graph, OP_SHAPE, x));
    if (node->opset >= 21)
        y = graph_scale_shift(graph, y, graph_per_channel(graph, norm.scale, onnx_rank(node, x)),
                              graph_per_channel(graph, norm.bias, onnx_rank(node, x)));
    return graph_narrow(graph, y, onnx_input(node, 0)->type);
}

static graph_value *lower_lp_norm(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = onnx_input(node, 0);
    int64_t order = onnx_int(node, "p", 2);

    if (order != 1 && order != 2)
        return ONNX_INVALID(node, "p must be 1 or 2");

    graph_value *terms =
        order == 1 ? graph_unary(graph, OP_ABS, x) : graph_binary(graph, OP_MULTIPLY, x, x);
    graph_value *axes = GRAPH_INTEGERS(graph, onnx_int32(node, "axis", -1));
    graph_value *sum = graph_reduce(graph, OP_REDUCE_SUM, terms, axes, true);
    graph_value *norm = order == 1 ? sum : graph_unary(graph, OP_SQRT, sum);
    graph_value *is_zero = graph_with_number(graph, OP_EQUAL, norm, 0);
    /* What has no length becomes 0. */
    norm = GRAPH_ADD(graph, OP_WHERE, NULL, is_zero, graph_number(graph, x->type, INFINITY), norm);
    return graph_binary(graph, OP_DIVIDE, x, norm);
}

static graph_value *lower_mean_variance_norm(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = onnx_input(node, 0);
    graph_value *listed = onnx_list(node, "axes", SIZE_MAX);
    graph_value *axes = listed ? listed : GRAPH_INTEGERS(graph, 0, 2, 3);
    reduce_attributes keeping = {.keep_axes = true};

    x = graph_binary(graph, OP_SUBTRACT, x, GRAPH_ADD(graph, OP_REDUCE_MEAN, &keeping, x, axes));

    graph_value *squares = graph_binary(graph, OP_MULTIPLY, x, x);
    graph_value *spread =
        graph_unary(graph, OP_SQRT, GRAPH_ADD(graph, OP_REDUCE_MEAN, &keeping, squares, axes));
    return graph_binary(graph, OP_DIVIDE, x, graph_with_number(graph, OP_ADD, spread, 1e-9));
}

static graph_value *inverse_rms(model_graph *graph, graph_value *x, graph_value *axes,
                                float epsilon)
{
    graph_value *squares = graph_binary(graph, OP_MULTIPLY, x, x);
    graph_value *mean = graph_reduce(graph, OP_REDUCE_MEAN, squares, axes, true);

    return graph_inverse_root(graph, graph_with_number(graph, OP_ADD, mean, epsilon));
}

/* The result has the type of the scale. */
static graph_value *lower_rms_norm(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = onnx_in_precision(node, onnx_input(node, 0), "stash_type");
    graph_value *scale = onnx_input(node, 1);
    int32_t axis = onnx_int32(node, "axis", -1);
    int end = axis < 0 ? 0 : onnx_rank(node, x);

    if (axis >= end || axis < -INGOT_MAX_RANK)
        return ONNX_INVALID(node, "axis %d is out of range", (int)axis);

    graph_value *inverse =
        inverse_rms(graph, x, graph_axes(graph, axis, end), onnx_float(node, "epsilon", 1e-5f));
    graph_value *y = graph_binary(graph, OP_MULTIPLY, x, inverse);
    ingot_type type = scale->type == INGOT_F64 ? INGOT_F64 : y->type;

    if (node->output_count > 1)
        node->outputs[1] = graph_narrow(graph, inverse, onnx_type(node, "stash_type", INGOT_F32));
    y = graph_cast(graph, y, type);
    y = graph_binary(graph, OP_MULTIPLY, y, onnx_as_real(node, scale, type));
    return graph_narrow(graph, y, scale->type);
}

/* The simplified form neither centres nor shifts, and so has its bias one input earlier. */
static graph_value *lower_skip_norm(onnx_node *node)
{
    model_graph *graph = node->graph;
    bool centres = node->code == OP_LAYER_NORM;
    layer_norm_attributes norm = {-1, onnx_float(node, "epsilon", 1e-12f)};
    graph_value *bias = onnx_optional(node, centres ? 4 : 3);
    graph_value *scale = onnx_input(node, 2);
    graph_value *x = onnx_input(node, 0);
    graph_value *last = GRAPH_INTEGERS(graph, -1);

    x = bias ? graph_binary(graph, OP_ADD, x, bias) : x; /* first, so that a layer can take it in */
    x = graph_binary(graph, OP_ADD, x, onnx_input(node, 1));

    graph_value *mean = graph_reduce(graph, OP_REDUCE_MEAN, x, last, true);
    graph_value *centred = centres ? graph_binary(graph, OP_SUBTRACT, x, mean) : x;
    graph_value *inverse = inverse_rms(graph, centred, last, norm.epsilon);
    graph_value *y =
        centres
            ? GRAPH_ADD(graph, OP_LAYER_NORM, &norm, x, scale, onnx_optional(node, 3))
            : graph_binary(graph, OP_MULTIPLY, graph_binary(graph, OP_MULTIPLY, x, inverse), scale);
    ingot_type type = node->result_type;

    node->result_type = INGOT_NO_TYPE; /* the statistics stay f32 */
    onnx_offer(node, 1, graph_cast(graph, mean, INGOT_F32));
    onnx_offer(node, 2, graph_cast(graph, inverse, INGOT_F32));
    onnx_offer(node, 3, graph_narrow(graph, x, type));
    return graph_narrow(graph, y, type);
}

static graph_value *embedded(onnx_node *node, size_t table, graph_value *indices)
{
    indices = graph_widen(node->graph, indices);
    return onnx_as_f32(node,
                       graph_binary(node->graph, OP_GATHER, onnx_input(node, table), indices));
}

/* How many tokens of each sequence the mask keeps; zeros without a mask. */
static graph_value *mask_lengths(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *mask = onnx_optional(node, 7);

    if (!mask)
        return graph_fill(graph, INGOT_I32, 0, graph_sizes(graph, onnx_input(node, 0), 0, 1));
    mask = graph_with_number(graph, OP_EQUAL, graph_widen(graph, mask), 1);
    mask = graph_cast(graph, mask, INGOT_I64);
    mask = graph_reduce(graph, OP_REDUCE_SUM, mask, GRAPH_INTEGERS(graph, 1), false);
    return graph_cast(graph, mask, INGOT_I32);
}

static graph_value *lower_embed_norm(onnx_node *node)
{
    model_graph *graph = node->graph;
    layer_norm_attributes norm = {-1, onnx_float(node, "epsilon", 1e-12f)};
    ingot_type type = onnx_input(node, 2)->type;
    graph_value *words = onnx_input(node, 0);
    graph_value *positions =
        onnx_optional(node, 8) ? onnx_input(node, 8) : graph_positions_along(graph, words, 1);
    graph_value *x = embedded(node, 2, words);

    x = graph_binary(graph, OP_ADD, x, embedded(node, 3, positions));
    if (onnx_optional(node, 1))
        x = graph_binary(graph, OP_ADD, x, embedded(node, 4, onnx_input(node, 1)));
    onnx_offer(node, 1, mask_lengths(node));
    onnx_offer(node, 2, graph_narrow(graph, x, type));

    graph_value *scale = onnx_as_f32(node, onnx_input(node, 5));
    graph_value *shift = onnx_as_f32(node, onnx_input(node, 6));
    return graph_narrow(graph, GRAPH_ADD(graph, OP_LAYER_NORM, &norm, x, scale, shift), type);
}

const onnx_lowering onnx_norm_lowerings[] = {
    {"GroupNormalization", lower_group_norm, OP_NONE, AS_GIVEN},
    {"InstanceNormalization", lower_instance_norm, OP_NONE, AS_FLOATS},
    {"LpNormalization", lower_lp_norm, OP_NONE, WIDENED},
    {"MeanVarianceNormalization", lower_mean_variance_norm, OP_NONE, WIDENED},
    {"RMSNormalization", lower_rms_norm, OP_NONE, AS_GIVEN},
    {"SimplifiedLayerNormalization", lower_rms_norm, OP_NONE, AS_GIVEN},
    {"com.microsoft.EmbedLayerNormalization", lower_embed_norm, OP_NONE, AS_GIVEN},
    {"com.microsoft.SkipLayerNormalization", lower_skip_norm, OP_LAYER_NORM, AS_FLOATS},
    {"com.microsoft.SkipSimplifiedLayerNormalization", lower_skip_norm, OP_NONE, AS_FLOATS},
    {NULL, NULL, OP_NONE, AS_GIVEN},
};
