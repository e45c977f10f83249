/* MediaPipe's custom operators. Their options are a C struct of 32-bit integers. */
#include <math.h>

#include "formats/graph/composites/layers.h"
#include "formats/graph/expressions.h"
#include "formats/tflite/importer.h"

/* The members in order. A pooling's struct ends with four that are only its kernel's scratch. */
enum { WORD_PADDING, WORD_STRIDE_X, WORD_STRIDE_Y, TRANSPOSED_WORDS };
enum { WORD_FILTER_X = TRANSPOSED_WORDS, WORD_FILTER_Y, WORD_ACTIVATION, POOL_WORDS = 10 };
enum { STRUCT_PADDING_SAME = 1, STRUCT_PADDING_VALID };

/* An index is stored as a float with this added, so that cutting off the fraction is safe. */
#define INDEX_MARGIN 0.1

static fb_vector option_words(const tflite_node *node)
{
    fb_vector bytes = node->source->custom_options;

    return (fb_vector){bytes.file, bytes.data, bytes.count / sizeof(int32_t), sizeof(int32_t)};
}

static int32_t word_within(tflite_node *node, size_t place, const char *name, int32_t low,
                           int32_t high)
{
    fb_vector words = option_words(node);
    int64_t word = place < words.count ? fb_signed_at(words, place) : INT64_MIN;

    if (word >= low && word <= high)
        return (int32_t)word;
    (void)TFLITE_INVALID(node, "the %s in its options is missing or out of range", name);
    return low;
}

/* The struct has `word_count` members. Any that a later release has added must be 0. */
static window_attributes read_window(tflite_node *node, size_t word_count)
{
    fb_vector words = option_words(node);
    window_attributes window = {.strides = {1, 1, 1}, .dilations = {1, 1, 1}};

    if (word_within(node, WORD_PADDING, "padding", STRUCT_PADDING_SAME, STRUCT_PADDING_VALID) ==
        STRUCT_PADDING_SAME)
        window.padding = PADDING_SAME_UPPER;
    window.strides[0] = word_within(node, WORD_STRIDE_Y, "stride", 1, INT32_MAX);
    window.strides[1] = word_within(node, WORD_STRIDE_X, "stride", 1, INT32_MAX);
    for (size_t i = word_count; i < words.count; i++)
        if (fb_signed_at(words, i))
            (void)TFLITE_UNSUPPORTED(node, "its options set field %zu, which is not supported", i);
    return window;
}

static pool_attributes read_pool(tflite_node *node)
{
    pool_attributes pool = {.window = read_window(node, POOL_WORDS)};

    pool.kernel[0] = word_within(node, WORD_FILTER_Y, "filter height", 1, INT16_MAX);
    pool.kernel[1] = word_within(node, WORD_FILTER_X, "filter width", 1, INT16_MAX);
    return pool;
}

/* With SAME padding, several sizes of the result lead back to those of x. Runtimes differ in which
 * they take unless the file tells, so the declared ones count where they are among them. */
static graph_value *declared_sizes(tflite_node *node, const graph_value *x,
                                   const window_attributes *window)
{
    const tflite_tensor *y = tflite_output_tensor(node, 0);

    if (y->shape.rank != 4 || window->padding == PADDING_EXPLICIT)
        return NULL;
    for (int axis = 1; axis <= 2; axis++) {
        int64_t stride = window->strides[axis - 1];
        if (y->free_axes >> axis & 1 ||
            (y->shape.dims[axis] + stride - 1) / stride != x->shape.dims[axis])
            return NULL;
    }
    return graph_integers(node->graph, y->shape.dims + 1, 2);
}

/* The weights are [outputs, height, width, inputs]. */
static graph_value *lower_transposed_with_bias(tflite_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = tflite_input(node, LAYER_X);
    graph_value *weights = tflite_input(node, LAYER_WEIGHTS);
    transposed_geometry geometry = {
        .window = read_window(node, TRANSPOSED_WORDS), .spatial_rank = 2, .groups = 1};

    if (!tflite_has_rank(node, "an input", x, 4) || !tflite_has_rank(node, "weights", weights, 4))
        return &graph->broken;
    geometry.sizes = declared_sizes(node, x, &geometry.window);
    x = graph_channels_first(graph, x, 4);
    weights = graph_move_axis(graph, weights, 4, 3, 0);
    x = graph_conv_transpose(graph, x, weights, tflite_optional(node, LAYER_BIAS), &geometry);
    return graph_channels_last(graph, x, 4);
}

/* Makes coordinates in x, along its height or width, relative to the windows that they lie in. */
static graph_value *within_windows(model_graph *graph, graph_value *coordinates, graph_value *x,
                                   const pool_attributes *pool, int axis)
{
    graph_value *starts =
        graph_with_number(graph, OP_MULTIPLY, graph_positions_along(graph, coordinates, axis),
                          pool->window.strides[axis - 1]);
    graph_value *end = graph_with_number(
        graph, OP_ADD, graph_slice(graph, starts, 0, -1, INT64_MAX), pool->kernel[axis - 1]);
    graph_value *padding = graph_clip(
        graph, graph_binary(graph, OP_SUBTRACT, end, graph_size(graph, x, axis)), 0, INFINITY);

    starts =
        graph_binary(graph, OP_SUBTRACT, starts, graph_with_number(graph, OP_DIVIDE, padding, 2));
    return graph_binary(graph, OP_SUBTRACT, coordinates,
                        graph_append_axes(graph, starts, 3 - axis));
}

/* The second output has the place of each maximum within its window, counted row by row. */
static graph_value *lower_pool_with_places(tflite_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = tflite_input(node, 0);
    pool_index_attributes attributes = {.pool = read_pool(node)};
    const pool_attributes *pool = &attributes.pool;
    int32_t activation = word_within(node, WORD_ACTIVATION, "activation", FUSED_NONE, FUSED_RELU6);
    clip_attributes range = tflite_activation_range((fused_activation)activation);

    if (!tflite_has_rank(node, "an input", x, 4) || node->output_count != 2)
        return TFLITE_INVALID(node, "it must have 2 outputs");

    graph_value *places = GRAPH_ADD(graph, OP_MAX_POOL_INDEX, &attributes, x);
    graph_value *width = graph_size(graph, x, 2);
    graph_value *columns = graph_binary(graph, OP_MODULO, places, width);
    graph_value *rows = graph_binary(graph, OP_DIVIDE, places, width);

    rows = graph_binary(graph, OP_MODULO, rows, graph_size(graph, x, 1));
    rows = graph_with_number(graph, OP_MULTIPLY, within_windows(graph, rows, x, pool, 1),
                             pool->kernel[1]);
    places = graph_binary(graph, OP_ADD, rows, within_windows(graph, columns, x, pool, 2));
    node->outputs[1] =
        graph_with_number(graph, OP_ADD, graph_cast(graph, places, INGOT_F32), INDEX_MARGIN);

    graph_value *y = GRAPH_ADD(graph, OP_MAX_POOL, pool, x);
    return activation == FUSED_NONE ? y : graph_clip(graph, y, range.low, range.high);
}

/* Each element becomes a window of zeros, and takes its place in that. There is no activation,
 * whatever the options say. */
static graph_value *lower_unpooling(tflite_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = tflite_input(node, 0);
    graph_value *places = tflite_input(node, 1);
    pool_attributes pool = read_pool(node);
    int64_t height = pool.kernel[0];
    int64_t width = pool.kernel[1];

    if (pool.window.strides[0] != height || pool.window.strides[1] != width)
        return TFLITE_UNSUPPORTED(node, "its strides must be the sizes of its filter");
    if (!tflite_has_rank(node, "an input", x, 4) || !tflite_has_rank(node, "indices", places, 4))
        return &graph->broken;

    graph_value *window_axes = GRAPH_INTEGERS(graph, 2, 4);
    graph_value *taps =
        graph_positions(graph, graph_number(graph, INGOT_F32, (double)(height * width)));
    graph_value *sizes = graph_binary(graph, OP_MULTIPLY, graph_unary(graph, OP_SHAPE, x),
                                      GRAPH_INTEGERS(graph, 1, height, width, 1));

    taps = graph_reshape(graph, taps, GRAPH_INTEGERS(graph, height, 1, width, 1));
    places = graph_binary(graph, OP_UNSQUEEZE, graph_unary(graph, OP_FLOOR, places), window_axes);
    x = graph_binary(graph, OP_UNSQUEEZE, x, window_axes);
    x = GRAPH_ADD(graph, OP_WHERE, NULL, graph_binary(graph, OP_EQUAL, places, taps), x,
                  graph_number(graph, x->type, 0));
    return graph_reshape(graph, x, sizes);
}

const tflite_lowering tflite_mediapipe_lowerings[] = {
    {BUILTIN_Convolution2DTransposeBias, lower_transposed_with_bias, OP_NONE, OPERANDS_WIDENED},
    {BUILTIN_MaxPoolingWithArgmax2D, lower_pool_with_places, OP_NONE, OPERANDS_WIDENED},
    {BUILTIN_MaxUnpooling2D, lower_unpooling, OP_NONE, OPERANDS_WIDENED},
    {0},
};
