/* Convolutions, matmuls, pooling and norms on floats. TFLite is NHWC, like the runtime. */
#include "formats/graph/composites/layers.h"
#include "formats/graph/composites/reductions.h"
#include "formats/tflite/importer.h"

#define L2_NORM_FLOOR 1e-6

/* How often `part` goes into the channels of an image, whose rank has been checked. */
static int64_t channel_groups(tflite_node *node, const graph_value *x, int64_t part)
{
    int64_t channels = x->shape.dims[x->shape.rank - 1];

    if (channels < 0 || part < 0)
        (void)TFLITE_UNSUPPORTED(node, "the number of channels must be known while converting");
    else if (!part || !channels || channels % part)
        (void)TFLITE_INVALID(node, "weights for %lld channels do not fit %s", (long long)part,
                             describe_tensor(x->type, &x->shape).text);
    return node->graph->status == INGOT_OK ? channels / part : 1;
}

static bool has_layer_ranks(tflite_node *node, int rank)
{
    return tflite_has_rank(node, "an input", tflite_input(node, LAYER_X), rank) &&
           tflite_has_rank(node, "weights", tflite_input(node, LAYER_WEIGHTS), rank);
}

static graph_value *convolve(tflite_node *node, op_code code, graph_value *weights)
{
    conv_attributes attributes = {.window = tflite_window(node)};

    return tflite_activate(node, GRAPH_ADD(node->graph, code, &attributes, node->inputs[LAYER_X],
                                           weights, tflite_optional(node, LAYER_BIAS)));
}

/* The weights are [outputs, kernel..., inputs of a group]. */
static graph_value *convolve_groups(tflite_node *node, graph_value *weights)
{
    model_graph *graph = node->graph;

    if (graph->status != INGOT_OK)
        return &graph->broken;

    int64_t groups =
        channel_groups(node, node->inputs[LAYER_X], weights->shape.dims[weights->shape.rank - 1]);
    graph_value *sizes = GRAPH_CONCAT(graph, 0, GRAPH_INTEGERS(graph, groups, -1),
                                      graph_sizes(graph, weights, 1, INT64_MAX));
    return convolve(node, OP_CONV, graph_reshape(graph, weights, sizes));
}

static graph_value *lower_conv(tflite_node *node)
{
    has_layer_ranks(node, 4);
    return convolve_groups(node, tflite_input(node, LAYER_WEIGHTS));
}

/* The weights are [depth, height, width, inputs, outputs]. */
static graph_value *lower_conv_3d(tflite_node *node)
{
    has_layer_ranks(node, 5);
    return convolve_groups(
        node, graph_move_axis(node->graph, tflite_input(node, LAYER_WEIGHTS), 5, 4, 0));
}

/* The weights are [1, height, width, outputs]. The shapes tell the multiplier; old files' options
 * have it wrong. */
static graph_value *lower_depthwise(tflite_node *node)
{
    if (!has_layer_ranks(node, 4))
        return &node->graph->broken;

    graph_value *weights = node->inputs[LAYER_WEIGHTS];
    if (weights->shape.dims[3] == node->inputs[LAYER_X]->shape.dims[3])
        return convolve(node, OP_DEPTHWISE_CONV, graph_with_rank(node->graph, weights, 3));
    return convolve_groups(
        node, graph_transpose(node->graph, weights, (transpose_attributes){{3, 1, 2, 0}, 4}));
}

/* The weights are [outputs, kernel..., inputs] for images, and [kernel..., outputs, inputs] for
 * volumes. A pass cancels the transposes of the data. */
static graph_value *lower_transposed(tflite_node *node)
{
    static const transpose_attributes orders[] = {{{3, 0, 1, 2}, 4}, {{4, 3, 0, 1, 2}, 5}};
    model_graph *graph = node->graph;
    transpose_attributes order = orders[node->source->builtin == BUILTIN_CONV_3D_TRANSPOSE];
    graph_value *x = tflite_input(node, TRANSPOSED_X);
    graph_value *weights = tflite_input(node, TRANSPOSED_WEIGHTS);
    graph_value *bias = tflite_optional(node, TRANSPOSED_BIAS);

    if (!tflite_has_rank(node, "an input", x, order.rank) ||
        !tflite_has_rank(node, "weights", weights, order.rank))
        return &graph->broken;

    transposed_geometry geometry = {
        .window = tflite_window(node), .spatial_rank = order.rank - 2, .groups = 1};
    geometry.sizes = graph_slice(graph, tflite_integers(node, TRANSPOSED_SIZES), 0, 1, -1);
    x = graph_channels_first(graph, x, order.rank);
    x = graph_conv_transpose(graph, x, graph_transpose(graph, weights, order), bias, &geometry);
    return tflite_activate(node, graph_channels_last(graph, x, order.rank));
}

static graph_value *lower_dense(tflite_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = tflite_input(node, LAYER_X);
    graph_value *weights = tflite_input(node, LAYER_WEIGHTS);

    if (fb_byte(node->options, TFL_DENSE_WEIGHTS_FORMAT))
        return TFLITE_UNSUPPORTED(node, "shuffled weights are not supported");
    if (!tflite_has_rank(node, "weights", weights, 2))
        return &graph->broken;

    bool is_matrix = x->shape.rank == 2 && x->shape.dims[1] == weights->shape.dims[1];
    if (!fb_byte(node->options, TFL_DENSE_KEEPS_RANK) && !is_matrix) {
        graph_value *depth = graph_sizes(graph, weights, 1, 2);
        x = graph_reshape(graph, x, GRAPH_CONCAT(graph, 0, GRAPH_INTEGERS(graph, -1), depth));
    }
    return tflite_activate(node,
                           graph_linear(graph, x, weights, tflite_optional(node, LAYER_BIAS)));
}

static graph_value *lower_matmul(tflite_node *node)
{
    graph_value *a = tflite_input(node, 0);
    graph_value *b = tflite_input(node, 1);

    tflite_rank(node, a);
    tflite_rank(node, b);
    return graph_matmul(node->graph, a, fb_byte(node->options, TFL_MATMUL_TRANSPOSES_A), b,
                        fb_byte(node->options, TFL_MATMUL_TRANSPOSES_B));
}

static graph_value *pooled(tflite_node *node, graph_value *x)
{
    pool_attributes window = tflite_pool_window(node);

    tflite_has_rank(node, "an input", x, 4);
    return GRAPH_ADD(node->graph, node->code, &window, x);
}

static graph_value *lower_pool(tflite_node *node)
{
    return tflite_activate(node, pooled(node, tflite_input(node, 0)));
}

/* The root of the mean square, where other formats take that of the sum. */
static graph_value *lower_l2_pool(tflite_node *node)
{
    graph_value *x = tflite_input(node, 0);

    x = pooled(node, graph_binary(node->graph, OP_MULTIPLY, x, x));
    return tflite_activate(node, graph_unary(node->graph, OP_SQRT, x));
}

static graph_value *lower_softmax(tflite_node *node)
{
    graph_value *x = graph_with_number(node->graph, OP_MULTIPLY, tflite_input(node, 0),
                                       fb_float(node->options, TFL_ONLY_OPTION));

    return GRAPH_ADD(node->graph, OP_SOFTMAX, &(axis_attributes){-1}, x);
}

static graph_value *lower_log_softmax(tflite_node *node)
{
    return graph_log_softmax(node->graph, tflite_input(node, 0), -1);
}

static graph_value *lower_l2_norm(tflite_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = tflite_input(node, 0);
    graph_value *length = graph_with_number(
        graph, OP_MAXIMUM, graph_reduce_last(graph, REDUCE_L2, x, 1), L2_NORM_FLOOR);

    return tflite_activate(node, graph_binary(graph, OP_DIVIDE, x, length));
}

/* Its alpha scales the sum of the squares, not their mean. */
static graph_value *lower_response_norm(tflite_node *node)
{
    graph_value *x = tflite_input(node, 0);
    int32_t radius = fb_int32(node->options, TFL_RESPONSE_RADIUS, 0);

    if (radius < 0 || radius > INT16_MAX)
        return TFLITE_INVALID(node, "a radius of %d is out of range", radius);
    tflite_has_rank(node, "an input", x, 4);

    response_norm norm = {.axis = 3,
                          .size = 2 * radius + 1,
                          .beta = fb_float(node->options, TFL_RESPONSE_BETA),
                          .bias = fb_float(node->options, TFL_RESPONSE_BIAS)};
    norm.alpha = fb_float(node->options, TFL_RESPONSE_ALPHA) * (float)norm.size;
    return graph_response_norm(node->graph, x, norm);
}

const tflite_lowering tflite_layer_lowerings[] = {
    {BUILTIN_CONV_2D, lower_conv, OP_NONE, OPERANDS_WIDENED},
    {BUILTIN_CONV_3D, lower_conv_3d, OP_NONE, OPERANDS_WIDENED},
    {BUILTIN_DEPTHWISE_CONV_2D, lower_depthwise, OP_NONE, OPERANDS_WIDENED},
    {BUILTIN_TRANSPOSE_CONV, lower_transposed, OP_NONE, OPERANDS_WIDENED},
    {BUILTIN_CONV_3D_TRANSPOSE, lower_transposed, OP_NONE, OPERANDS_WIDENED},
    {BUILTIN_FULLY_CONNECTED, lower_dense, OP_NONE, OPERANDS_WIDENED},
    {BUILTIN_BATCH_MATMUL, lower_matmul, OP_NONE, OPERANDS_WIDENED},
    {BUILTIN_AVERAGE_POOL_2D, lower_pool, OP_AVERAGE_POOL, OPERANDS_WIDENED},
    {BUILTIN_MAX_POOL_2D, lower_pool, OP_MAX_POOL, OPERANDS_WIDENED},
    {BUILTIN_L2_POOL_2D, lower_l2_pool, OP_AVERAGE_POOL, OPERANDS_WIDENED},
    {BUILTIN_SOFTMAX, lower_softmax, OP_NONE, OPERANDS_WIDENED},
    {BUILTIN_LOG_SOFTMAX, lower_log_softmax, OP_NONE, OPERANDS_WIDENED},
    {BUILTIN_L2_NORMALIZATION, lower_l2_norm, OP_NONE, OPERANDS_WIDENED},
    {BUILTIN_LOCAL_RESPONSE_NORMALIZATION, lower_response_norm, OP_NONE, OPERANDS_WIDENED},
    {0},
};
