/* The normalization of layers.h. */
#include "formats/graph/composites/layers.h"

#include "formats/graph/composites/elementwise.h"
#include "formats/graph/composites/reductions.h"
#include "formats/graph/expressions.h"

static graph_value *scale_channels(model_graph *graph, graph_value *x, graph_value *scale,
                                   graph_value *shift, int later_axes)
{
    scale = scale ? graph_append_axes(graph, scale, later_axes) : NULL;
    shift = shift ? graph_append_axes(graph, shift, later_axes) : NULL;
    return graph_scale_shift(graph, x, scale, shift);
}

graph_value *graph_batch_norm(model_graph *graph, graph_value *x, const graph_norm *norm,
                              int later_axes)
{
    graph_value *gain = norm->scale ? norm->scale : graph_number(graph, x->type, 1);
    graph_value *bias = norm->bias ? norm->bias : graph_number(graph, x->type, 0);
    graph_value *spread = graph_unary(
        graph, OP_SQRT, graph_with_number(graph, OP_ADD, norm->variance, norm->epsilon));
    graph_value *scale = graph_binary(graph, OP_DIVIDE, gain, spread);
    graph_value *offset = graph_binary(graph, OP_MULTIPLY, norm->mean, scale);

    return scale_channels(graph, x, scale, graph_binary(graph, OP_SUBTRACT, bias, offset),
                          later_axes);
}

graph_value *graph_instance_norm(model_graph *graph, graph_value *x, const graph_norm *norm,
                                 int spatial_rank)
{
    if (spatial_rank < 1)
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "%s has no spatial axes",
                          describe_tensor(x->type, &x->shape).text);
    x = GRAPH_ADD(graph, OP_LAYER_NORM, (&(layer_norm_attributes){-spatial_rank, norm->epsilon}),
                  x);
    return scale_channels(graph, x, norm->scale, norm->bias, spatial_rank);
}

/* The operator wants those axes last. */
graph_value *graph_layer_norm(model_graph *graph, graph_value *x, const graph_norm *norm,
                              unsigned axes)
{
    layer_norm_attributes attributes = {.epsilon = norm->epsilon};
    transpose_attributes there = {0};
    transpose_attributes back = {.rank = x->shape.rank};

    for (unsigned chosen = 0; chosen < 2; chosen++) {
        attributes.axis = there.rank;
        for (int axis = 0; axis < x->shape.rank; axis++) {
            if ((axes >> axis & 1) == chosen) {
                back.order[axis] = (uint8_t)there.rank;
                there.order[there.rank++] = (uint8_t)axis;
            }
        }
    }
    x = graph_transpose(graph, x, there);
    x = GRAPH_ADD(graph, OP_LAYER_NORM, &attributes, x, norm->scale, norm->bias);
    return graph_transpose(graph, x, back);
}

graph_value *graph_l2_normalize(model_graph *graph, graph_value *x, int count, double epsilon)
{
    graph_value *sum = graph_reduce_last(graph, REDUCE_SUM_SQUARE, x, count);

    return graph_binary(graph, OP_DIVIDE, x,
                        graph_unary(graph, OP_SQRT, graph_affine(graph, sum, 1, epsilon)));
}

/* The channels become the one spatial axis of a pool. */
graph_value *graph_response_norm(model_graph *graph, graph_value *x, response_norm norm)
{
    if (norm.size < 1)
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "size is not positive");

    int32_t before = (norm.size - norm.leans_forward) / 2;
    pool_attributes pool = {.window = {.strides = {1},
                                       .dilations = {1},
                                       .before = {before},
                                       .after = {norm.size - 1 - before}},
                            .kernel = {norm.size}};
    graph_value *batch = graph_size_product(graph, x, 0, norm.axis);
    graph_value *channels = graph_sizes(graph, x, norm.axis, norm.axis + 1);
    graph_value *area = graph_size_product(graph, x, norm.axis + 1, INT64_MAX);
    graph_value *sums = graph_binary(graph, OP_MULTIPLY, x, x);

    sums = graph_reshape(graph, sums, GRAPH_CONCAT(graph, 0, batch, channels, area));
    sums = GRAPH_ADD(graph, OP_SUM_POOL, &pool, sums);
    sums = graph_reshape(graph, sums, graph_unary(graph, OP_SHAPE, x));
    sums = graph_affine(graph, sums, (double)norm.alpha / norm.size, norm.bias);
    return graph_binary(graph, OP_DIVIDE, x, graph_with_number(graph, OP_POWER, sums, norm.beta));
}
