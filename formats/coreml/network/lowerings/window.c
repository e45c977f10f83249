/* Convolution and pooling, in two and three spatial axes. */
#include "formats/coreml/network/layer.h"
#include "formats/graph/composites/layers.h"

/* clang-format off */
enum {
    CONV_OUTPUTS = 1, CONV_INPUTS, CONV_GROUPS = 10, CONV_KERNEL = 20, CONV_STRIDES = 30,
    CONV_DILATIONS = 40, CONV_VALID = 50, CONV_SAME, CONV_IS_TRANSPOSED = 60, CONV_HAS_BIAS = 70,
    CONV_WEIGHTS = 90, CONV_BIAS, CONV_SIZES = 100
};
enum {
    CONV3D_KERNEL = 20, CONV3D_STRIDES = 31, CONV3D_DILATIONS = 40, CONV3D_HAS_BIAS = 50,
    CONV3D_WEIGHTS = 60, CONV3D_BIAS, CONV3D_PADDING = 70, CONV3D_AMOUNTS = 80,
    CONV3D_IS_TRANSPOSED = 86, CONV3D_SIZES
};
enum {
    POOL_TYPE = 1, POOL_KERNEL = 10, POOL_STRIDES = 20, POOL_VALID = 30, POOL_SAME, POOL_LAST_PIXEL,
    POOL_EXCLUDES_PADDING = 50, POOL_IS_GLOBAL = 60
};
enum {
    POOL3D_KERNEL = 2, POOL3D_STRIDES = 5, POOL3D_AMOUNTS = 8, POOL3D_EXCLUDES_PADDING = 14,
    POOL3D_PADDING
};
/* clang-format on */
enum { VALID_BORDERS = 1 };
enum { SAME_IS_TOP_HEAVY = 1, LAST_PIXEL_AMOUNTS = 10 };
enum { PADDING3D_CUSTOM, PADDING3D_VALID, PADDING3D_SAME, PADDING3D_COUNT };
enum { POOLING_MAX, POOLING_AVERAGE, POOLING_L2, POOLING_COUNT };

typedef struct {
    transposed_geometry geometry;
    bool is_transposed;
    int32_t inputs; /* of all groups if it is transposed, and otherwise of one */
    int32_t outputs;
    int32_t kernel[MAX_SPATIAL_RANK];
    pb_bytes weights;
    bool has_bias;
    pb_bytes bias;
} convolution_layer;

/* A depth, a height and a width, in three fields. An absent one is 1. */
static void read_triple(coreml_layer *layer, uint32_t first_field, int32_t *triple)
{
    for (uint32_t i = 0; i < 3; i++)
        triple[i] = layer_flag(layer, first_field + i) ? layer_int(layer, first_field + i) : 1;
}

static void read_padding(coreml_layer *layer, uint32_t valid_field, uint32_t same_field,
                         window_attributes *window)
{
    pb_bytes valid = layer_part(layer, valid_field);
    pb_field same = layer_field(layer, same_field);
    int32_t amounts[4] = {0};

    EXPECT_FIELDS(layer->graph, "its valid padding", valid, VALID_BORDERS);
    EXPECT_FIELDS(layer->graph, "its same padding", same.bytes, SAME_IS_TOP_HEAVY);
    layer_borders(layer, pb_find(valid, VALID_BORDERS).bytes, amounts);
    for (size_t i = 0; i < 2; i++) {
        window->before[i] = amounts[2 * i];
        window->after[i] = amounts[2 * i + 1];
    }
    if (same.number)
        window->padding =
            expect_mode(layer->graph, "its same padding", pb_find(same.bytes, SAME_IS_TOP_HEAVY), 2)
                ? PADDING_SAME_LOWER
                : PADDING_SAME_UPPER;
}

static void read_padding_3d(coreml_layer *layer, uint32_t type_field, uint32_t first_amount,
                            window_attributes *window)
{
    uint32_t type = layer_mode(layer, type_field, PADDING3D_COUNT);

    window->padding = type == PADDING3D_SAME ? PADDING_SAME_UPPER : PADDING_EXPLICIT;
    for (uint32_t i = 0; i < 3 && type == PADDING3D_CUSTOM; i++) {
        window->before[i] = layer_int(layer, first_amount + 2 * i);
        window->after[i] = layer_int(layer, first_amount + 2 * i + 1);
    }
}

/* Input 0 as [batch, channels, spatial axes...]: all the axes before its channels are the batch. */
static graph_value *folded_input(coreml_layer *layer, int spatial)
{
    model_graph *graph = layer->graph;
    graph_value *x = layer_input(layer, 0);
    int channel_axis = layer_rank(layer, 0, spatial + 1) - spatial - 1;

    if (channel_axis <= 1)
        return graph_with_rank(graph, x, spatial + 2);

    graph_value *batch = graph_size_product(graph, x, 0, channel_axis);
    graph_value *rest = graph_sizes(graph, x, channel_axis, INT64_MAX);
    return graph_reshape(graph, x, GRAPH_CONCAT(graph, 0, batch, rest));
}

/* Gives a result the batch axes of input 0. */
static graph_value *unfolded(coreml_layer *layer, graph_value *y)
{
    model_graph *graph = layer->graph;
    graph_value *x = layer_raw(layer, 0);

    if (x->shape.rank <= y->shape.rank)
        return graph_with_rank(graph, y, x->shape.rank);

    graph_value *batch = graph_sizes(graph, x, 0, x->shape.rank - y->shape.rank + 1);
    graph_value *rest = graph_sizes(graph, y, 1, INT64_MAX);
    return graph_reshape(graph, y, GRAPH_CONCAT(graph, 0, batch, rest));
}

static graph_value *convolution_weights(coreml_layer *layer, const convolution_layer *conv)
{
    tensor_shape shape = {
        conv->geometry.spatial_rank + 2,
        {conv->outputs, conv->inputs, conv->kernel[0], conv->kernel[1], conv->kernel[2]}};

    if (layer->input_count > 1)
        return graph_with_rank(layer->graph, layer_input(layer, 1), shape.rank);
    if (conv->is_transposed) {
        shape.dims[0] = conv->inputs;
        shape.dims[1] = conv->outputs / conv->geometry.groups;
    }
    for (int axis = 0; axis < shape.rank; axis++)
        if (shape.dims[axis] < 1)
            return LAYER_INVALID(layer, "its channels, groups and kernel sizes must be positive");
    return layer_needed_weights(layer, conv->weights, &shape, conv->is_transposed ? 1 : 0);
}

static graph_value *convolve(coreml_layer *layer, const convolution_layer *conv)
{
    const transposed_geometry *geometry = &conv->geometry;
    graph_value *x = folded_input(layer, geometry->spatial_rank);
    graph_value *weights = convolution_weights(layer, conv);
    graph_value *bias = NULL;

    if (conv->has_bias && conv->outputs < 1)
        return LAYER_INVALID(layer, "it has a bias, but no output channels");
    if (conv->has_bias)
        bias = layer_needed_weights(layer, conv->bias, &(tensor_shape){1, {conv->outputs}}, 0);
    if (conv->is_transposed)
        return unfolded(layer, graph_conv_transpose(layer->graph, x, weights, bias, geometry));
    return unfolded(
        layer, graph_conv(layer->graph, x, weights, bias, geometry->groups, &geometry->window));
}

/* With no padding to say where they lie, smaller sizes are cut from the middle. */
static void read_output_sizes(coreml_layer *layer, uint32_t field, transposed_geometry *geometry)
{
    window_attributes *window = &geometry->window;
    int32_t sizes[MAX_SPATIAL_RANK] = {0};
    int count = (int)layer_int32s(layer, layer->params, field, sizes, COUNT_OF(sizes));
    bool is_padded = window->padding != PADDING_EXPLICIT;

    if (!count)
        return;
    if (count != geometry->spatial_rank)
        (void)LAYER_INVALID(layer, "outputShape needs %d sizes", geometry->spatial_rank);
    for (int i = 0; i < count; i++)
        is_padded = is_padded || window->before[i] || window->after[i];
    window->padding = is_padded ? window->padding : PADDING_SAME_UPPER;
    geometry->sizes = graph_per_axis(layer->graph, sizes, count);
}

/* The fields that both kinds number alike. */
static convolution_layer begin_convolution(coreml_layer *layer, int spatial)
{
    int32_t groups = layer_int(layer, CONV_GROUPS);

    return (convolution_layer){.geometry = {.spatial_rank = spatial, .groups = groups ? groups : 1},
                               .inputs = layer_int(layer, CONV_INPUTS),
                               .outputs = layer_int(layer, CONV_OUTPUTS)};
}

static graph_value *lower_convolution(coreml_layer *layer)
{
    convolution_layer conv = begin_convolution(layer, 2);
    window_attributes *window = &conv.geometry.window;

    conv.is_transposed = layer_flag(layer, CONV_IS_TRANSPOSED);
    conv.weights = layer_part(layer, CONV_WEIGHTS);
    conv.has_bias = layer_flag(layer, CONV_HAS_BIAS);
    conv.bias = layer_part(layer, CONV_BIAS);
    layer_pair(layer, CONV_KERNEL, 3, conv.kernel);
    layer_pair(layer, CONV_STRIDES, 1, window->strides);
    layer_pair(layer, CONV_DILATIONS, 1, window->dilations);
    read_padding(layer, CONV_VALID, CONV_SAME, window);
    if (conv.is_transposed)
        read_output_sizes(layer, CONV_SIZES, &conv.geometry);
    return convolve(layer, &conv);
}

static graph_value *lower_convolution_3d(coreml_layer *layer)
{
    convolution_layer conv = begin_convolution(layer, 3);
    window_attributes *window = &conv.geometry.window;

    conv.is_transposed = layer_flag(layer, CONV3D_IS_TRANSPOSED);
    conv.weights = layer_part(layer, CONV3D_WEIGHTS);
    conv.has_bias = layer_flag(layer, CONV3D_HAS_BIAS);
    conv.bias = layer_part(layer, CONV3D_BIAS);
    read_triple(layer, CONV3D_KERNEL, conv.kernel);
    read_triple(layer, CONV3D_STRIDES, window->strides);
    read_triple(layer, CONV3D_DILATIONS, window->dilations);
    read_padding_3d(layer, CONV3D_PADDING, CONV3D_AMOUNTS, window);
    if (conv.is_transposed)
        read_output_sizes(layer, CONV3D_SIZES, &conv.geometry);
    else if (conv.geometry.groups > 1)
        conv.inputs /= (int32_t)conv.geometry.groups;
    return convolve(layer, &conv);
}

static graph_value *pool_globally(coreml_layer *layer, uint32_t type, int spatial)
{
    model_graph *graph = layer->graph;
    graph_value *x = layer_input(layer, 0);
    int rank = layer_rank(layer, 0, spatial);
    graph_value *axes = graph_axes(graph, rank - spatial, rank);

    if (type != POOLING_L2)
        return graph_reduce(graph, type == POOLING_MAX ? OP_REDUCE_MAX : OP_REDUCE_MEAN, x, axes,
                            true);
    x = graph_binary(graph, OP_MULTIPLY, x, x);
    return graph_unary(graph, OP_SQRT, graph_reduce(graph, OP_REDUCE_SUM, x, axes, true));
}

static graph_value *pool_windows(coreml_layer *layer, uint32_t type, int spatial,
                                 const pool_attributes *pool)
{
    graph_value *x = folded_input(layer, spatial);
    op_code code = type == POOLING_MAX ? OP_MAX_POOL : OP_AVERAGE_POOL;

    return unfolded(layer, type == POOLING_L2 ? graph_l2_pool(layer->graph, x, spatial, pool)
                                              : graph_pool(layer->graph, code, x, spatial, pool));
}

static graph_value *lower_pooling(coreml_layer *layer)
{
    uint32_t type = layer_mode(layer, POOL_TYPE, POOLING_COUNT);
    pb_field last_pixel = layer_field(layer, POOL_LAST_PIXEL);
    pool_attributes pool = {.window = {.dilations = {1, 1}, .ceil_mode = last_pixel.number != 0},
                            .count_padding = !layer_flag(layer, POOL_EXCLUDES_PADDING)};

    if (layer_flag(layer, POOL_IS_GLOBAL))
        return pool_globally(layer, type, 2);
    layer_pair(layer, POOL_KERNEL, 3, pool.kernel);
    layer_pair(layer, POOL_STRIDES, 1, pool.window.strides);
    read_padding(layer, POOL_VALID, POOL_SAME, &pool.window);
    if (last_pixel.number) {
        EXPECT_FIELDS(layer->graph, "includeLastPixel", last_pixel.bytes, LAST_PIXEL_AMOUNTS);
        layer_int32s(layer, last_pixel.bytes, LAST_PIXEL_AMOUNTS, pool.window.before, 2);
        layer_int32s(layer, last_pixel.bytes, LAST_PIXEL_AMOUNTS, pool.window.after, 2);
    }
    return pool_windows(layer, type, 2, &pool);
}

static graph_value *lower_pooling_3d(coreml_layer *layer)
{
    pool_attributes pool = {.window.dilations = {1, 1, 1},
                            .count_padding = !layer_flag(layer, POOL3D_EXCLUDES_PADDING)};

    read_triple(layer, POOL3D_KERNEL, pool.kernel);
    read_triple(layer, POOL3D_STRIDES, pool.window.strides);
    read_padding_3d(layer, POOL3D_PADDING, POOL3D_AMOUNTS, &pool.window);
    return pool_windows(layer, layer_mode(layer, POOL_TYPE, POOLING_L2), 3, &pool);
}

static graph_value *lower_global_pooling_3d(coreml_layer *layer)
{
    return pool_globally(layer, layer_mode(layer, POOL_TYPE, POOLING_L2), 3);
}

const layer_lowering window_layers[] = {
    {"convolution", 100, lower_convolution, OP_NONE, LAYER_TRAILING},
    {"convolution3d", 1471, lower_convolution_3d, OP_NONE, 0},
    {"globalPooling3d", 1466, lower_global_pooling_3d, OP_NONE, 0},
    {"pooling", 120, lower_pooling, OP_NONE, LAYER_TRAILING},
    {"pooling3d", 1465, lower_pooling_3d, OP_NONE, 0},
    {NULL, 0, NULL, OP_NONE, 0},
};
