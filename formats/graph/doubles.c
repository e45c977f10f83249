#include "formats/graph/doubles.h"

#include "formats/graph/expressions.h"
#include "formats/graph/rewrite.h"

static graph_value *spell_softmax(model_graph *graph, const graph_node *node)
{
    graph_value *x = node->inputs[0];
    graph_value *axes = GRAPH_INTEGERS(graph, node->attributes.of_softmax.axis);

    x = graph_binary(graph, OP_SUBTRACT, x, graph_reduce(graph, OP_REDUCE_MAX, x, axes, true));
    x = graph_unary(graph, OP_EXP, x);
    return graph_binary(graph, OP_DIVIDE, x, graph_reduce(graph, OP_REDUCE_SUM, x, axes, true));
}

static graph_value *spell_layer_norm(model_graph *graph, const graph_node *node)
{
    const layer_norm_attributes *norm = &node->attributes.of_layer_norm;
    graph_value *last = GRAPH_INTEGERS(graph, 1);
    graph_value *x = graph_flatten(graph, node->inputs[0], norm->axis);

    x = graph_binary(graph, OP_SUBTRACT, x, graph_reduce(graph, OP_REDUCE_MEAN, x, last, true));

    graph_value *variance =
        graph_reduce(graph, OP_REDUCE_MEAN, graph_binary(graph, OP_MULTIPLY, x, x), last, true);
    graph_value *deviation =
        graph_unary(graph, OP_SQRT, graph_with_number(graph, OP_ADD, variance, norm->epsilon));
    graph_value *scale = graph_optional_vector(graph, graph_node_input(node, 1));
    graph_value *bias = graph_optional_vector(graph, graph_node_input(node, 2));
    x = graph_binary(graph, OP_DIVIDE, x, deviation);
    x = scale ? graph_binary(graph, OP_MULTIPLY, x, scale) : x;
    x = bias ? graph_binary(graph, OP_ADD, x, bias) : x;
    return graph_reshape(graph, x, graph_unary(graph, OP_SHAPE, node->inputs[0]));
}

/* The amounts before and after spatial axis i, for a window of that extent. */
static graph_value *axis_padding(model_graph *graph, const window_attributes *window, int i,
                                 graph_value *size, graph_value *extent)
{
    if (window->padding == PADDING_EXPLICIT)
        return GRAPH_INTEGERS(graph, window->before[i], window->after[i]);

    graph_value *past_last_start = graph_with_number(
        graph, OP_MODULO, graph_with_number(graph, OP_SUBTRACT, size, 1), window->strides[i]);
    graph_value *total = graph_binary(graph, OP_SUBTRACT, extent,
                                      graph_with_number(graph, OP_ADD, past_last_start, 1));
    bool is_lower = window->padding == PADDING_SAME_LOWER;

    total = graph_with_number(graph, OP_MAXIMUM, total, 0);
    total = graph_binary(graph, OP_ADD, total, GRAPH_INTEGERS(graph, is_lower, !is_lower));
    return graph_with_number(graph, OP_DIVIDE, total, 2);
}

/* Replaces spatial axis i by two: the windows along it, and the taps of each. */
static graph_value *unfold_axis(model_graph *graph, graph_value *x, const window_attributes *window,
                                int i, graph_value *kernel)
{
    if (window->strides[i] < 1 || window->dilations[i] < 1 || window->before[i] < 0 ||
        window->after[i] < 0)
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL,
                          "spatial axis %d has an invalid stride, dilation or padding", i);

    graph_value *reach = graph_with_number(
        graph, OP_MULTIPLY, graph_with_number(graph, OP_SUBTRACT, kernel, 1), window->dilations[i]);
    graph_value *padding = axis_padding(graph, window, i, graph_size(graph, x, i + 1),
                                        graph_with_number(graph, OP_ADD, reach, 1));
    x = GRAPH_ADD(graph, OP_PAD, NULL, x, padding, NULL, GRAPH_INTEGERS(graph, i + 1));

    /* There is always a first window, so that one that does not fit is an error. */
    graph_value *room = graph_binary(graph, OP_SUBTRACT, graph_size(graph, x, i + 1), reach);
    graph_value *starts = GRAPH_ADD(graph, OP_RANGE, NULL, graph_number(graph, INGOT_I64, 0),
                                    graph_with_number(graph, OP_MAXIMUM, room, 1),
                                    graph_number(graph, INGOT_I64, window->strides[i]));
    graph_value *taps =
        graph_with_number(graph, OP_MULTIPLY, graph_positions(graph, kernel), window->dilations[i]);
    graph_value *places = graph_binary(graph, OP_ADD, graph_append_axes(graph, starts, 1), taps);
    return GRAPH_ADD(graph, OP_GATHER, &(axis_attributes){i + 1}, x, places);
}

/* im2col: [batch, spatial axes..., channels] to [batch, windows..., taps..., channels]. */
static graph_value *unfold(model_graph *graph, const graph_node *conv, int spatial)
{
    transpose_attributes order = {.rank = 2 * spatial + 2};
    graph_value *x = conv->inputs[LAYER_X];

    for (int i = spatial; i--;) {
        x = unfold_axis(graph, x, &conv->attributes.of_conv.window, i,
                        graph_size(graph, conv->inputs[LAYER_WEIGHTS], i + 2));
        order.order[1 + i] = (uint8_t)(1 + 2 * i);
        order.order[1 + spatial + i] = (uint8_t)(2 + 2 * i);
    }
    order.order[order.rank - 1] = (uint8_t)(order.rank - 1);
    return graph_transpose(graph, x, order);
}

/* One matmul for each group. Only passes give a layer more than a bias. */
static graph_value *spell_conv(model_graph *graph, const graph_node *node)
{
    graph_value *weights = node->inputs[LAYER_WEIGHTS];
    int spatial = node->inputs[LAYER_X]->shape.rank - 2;

    if (spatial < 1 || spatial > MAX_SPATIAL_RANK)
        return NULL; /* the operator refuses that */

    graph_value *x = unfold(graph, node, spatial);
    graph_value *pixels = graph_sizes(graph, x, 0, spatial + 1);
    graph_value *rows = graph_size_product(graph, x, 0, spatial + 1);
    graph_value *groups = graph_sizes(graph, weights, 0, 1);
    graph_value *taps = graph_size_product(graph, weights, 2, -1);
    graph_value *inputs = graph_sizes(graph, weights, -1, INT64_MAX);
    graph_value *depth = graph_binary(graph, OP_MULTIPLY, taps, inputs);
    graph_value *channels = graph_size_product(graph, weights, 0, 2);

    x = graph_reshape(graph, x, GRAPH_CONCAT(graph, 0, rows, taps, groups, inputs));
    x = graph_move_axis(graph, x, 4, 2, 0);
    x = graph_reshape(graph, x, GRAPH_CONCAT(graph, 0, groups, rows, depth));
    weights = graph_reshape(graph, weights,
                            GRAPH_CONCAT(graph, 0, graph_sizes(graph, weights, 0, 2), depth));
    x = GRAPH_ADD(graph, OP_MATMUL, &(matmul_attributes){.transpose_b = true}, x, weights);
    x = graph_move_axis(graph, x, 3, 0, 1);
    x = graph_reshape(graph, x, GRAPH_CONCAT(graph, 0, pixels, channels));

    graph_value *bias = graph_node_input(node, LAYER_BIAS);
    return bias ? graph_binary(graph, OP_ADD, x, graph_reshape(graph, bias, channels)) : x;
}

graph_value *graph_spell_doubles(model_graph *graph, const graph_node *node)
{
    if (!node->input_count || !node->inputs[0] || node->inputs[0]->type != INGOT_F64)
        return NULL;
    switch (node->code) {
    case OP_SOFTMAX:
        return spell_softmax(graph, node);
    case OP_LAYER_NORM:
        return spell_layer_norm(graph, node);
    case OP_CONV:
        return spell_conv(graph, node);
    default:
        return NULL;
    }
}
