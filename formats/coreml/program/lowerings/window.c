/* Convolution and pooling, in one to three spatial axes. */
#include "formats/coreml/program/operation.h"
#include "formats/graph/composites/layers.h"

enum { PAD_TYPE_VALID, PAD_TYPE_CUSTOM, PAD_TYPE_SAME, PAD_TYPE_SAME_LOWER };

static int spatial_rank_of(mil_operation *op, const graph_value *x)
{
    if (x->shape.rank > 2 && x->shape.rank <= 2 + MAX_SPATIAL_RANK)
        return x->shape.rank - 2;
    (void)MIL_INVALID(op, "expected 1 to %d spatial axes, got %s", MAX_SPATIAL_RANK,
                      describe_tensor(x->type, &x->shape).text);
    return 1;
}

/* Exactly `count` integers; or none, which leaves `values` as they are and returns false. */
static bool read_exactly(mil_operation *op, const char *name, int32_t *values, int count)
{
    size_t found = mil_int32s(op, name, values, (size_t)count);

    if (found && found != (size_t)count)
        (void)MIL_INVALID(op, "\"%s\" needs %d numbers, not %zu", name, count, found);
    return found != 0;
}

static window_attributes read_window(mil_operation *op, int spatial)
{
    uint32_t pad_type =
        mil_choice(op, "pad_type", (const char *[]){"valid", "custom", "same", "same_lower", NULL});
    window_attributes window = {.strides = {1, 1, 1}, .dilations = {1, 1, 1}};
    int32_t amounts[2 * MAX_SPATIAL_RANK] = {0};

    read_exactly(op, "strides", window.strides, spatial);
    read_exactly(op, "dilations", window.dilations, spatial);
    if (pad_type == PAD_TYPE_CUSTOM)
        read_exactly(op, "pad", amounts, 2 * spatial);
    else if (pad_type != PAD_TYPE_VALID)
        window.padding = pad_type == PAD_TYPE_SAME ? PADDING_SAME_UPPER : PADDING_SAME_LOWER;
    for (size_t i = 0; i < MAX_SPATIAL_RANK; i++) {
        window.before[i] = amounts[2 * i];
        window.after[i] = amounts[2 * i + 1];
    }
    return window;
}

static graph_value *conv_with(mil_operation *op, graph_value *weights)
{
    graph_value *x = mil_input_as(op, "x", INGOT_F32);
    graph_value *bias = mil_optional_as(op, "bias", INGOT_F32);
    window_attributes window = read_window(op, spatial_rank_of(op, x));

    return graph_conv(op->graph, x, weights, bias, mil_int(op, "groups", 1), &window);
}

static graph_value *lower_conv(mil_operation *op)
{
    return conv_with(op, mil_input_as(op, "weight", INGOT_F32));
}

/* Applies one number, or one for each output channel. */
static graph_value *adjust_weights(mil_operation *op, op_code code, graph_value *weights,
                                   const char *name)
{
    model_graph *graph = op->graph;
    graph_value *numbers = graph_as_vector(graph, mil_input_as(op, name, INGOT_F32));

    return graph_binary(graph, code, weights,
                        graph_per_channel(graph, numbers, weights->shape.rank + 1));
}

/* The type "lut" is refused: the operation has no operand for its table. */
static graph_value *lower_conv_quantized(mil_operation *op)
{
    graph_value *weights = mil_input_as(op, "weight", INGOT_F32);

    mil_choice(op, "quantization_type", (const char *[]){"linear", NULL});
    weights = adjust_weights(op, OP_MULTIPLY, weights, "quant_scale");
    return conv_with(op, adjust_weights(op, OP_ADD, weights, "quant_bias"));
}

static graph_value *lower_conv_transpose(mil_operation *op)
{
    graph_value *x = mil_input_as(op, "x", INGOT_F32);
    graph_value *weights = mil_input_as(op, "weight", INGOT_F32);
    graph_value *bias = mil_optional_as(op, "bias", INGOT_F32);
    int spatial = spatial_rank_of(op, x);
    transposed_geometry geometry = {.window = read_window(op, spatial), .spatial_rank = spatial};
    int32_t shape[2 + MAX_SPATIAL_RANK] = {0};

    geometry.groups = mil_int(op, "groups", 1);
    if (read_exactly(op, "output_shape", shape, 2 + spatial))
        geometry.sizes = graph_per_axis(op->graph, shape + 2, spatial);
    return graph_conv_transpose(op->graph, x, weights, bias, &geometry);
}

static graph_value *lower_pool(mil_operation *op)
{
    graph_value *x = mil_input_as(op, "x", INGOT_F32);
    int spatial = spatial_rank_of(op, x);
    pool_attributes pool = {.window = read_window(op, spatial)};

    read_exactly(op, "kernel_sizes", pool.kernel, spatial);
    pool.window.ceil_mode =
        pool.window.padding == PADDING_EXPLICIT && mil_flag(op, "ceil_mode", false);
    pool.count_padding = !mil_flag(op, "exclude_padding_from_average", false);
    return op->code == OP_SUM_POOL ? graph_l2_pool(op->graph, x, spatial, &pool)
                                   : graph_pool(op->graph, op->code, x, spatial, &pool);
}

const mil_lowering window_operations[] = {
    {"avg_pool", lower_pool, OP_AVERAGE_POOL},
    {"conv", lower_conv, OP_NONE},
    {"conv_quantized", lower_conv_quantized, OP_NONE},
    {"conv_transpose", lower_conv_transpose, OP_NONE},
    {"l2_pool", lower_pool, OP_SUM_POOL},
    {"max_pool", lower_pool, OP_MAX_POOL},
    {NULL, NULL, OP_NONE},
};
