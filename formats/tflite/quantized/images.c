/* Pooling and resizing of quantized images. */
#include <math.h>

#include "formats/graph/composites/quantized.h"
#include "formats/tflite/quantized/quantized.h"

enum { POSITION_ONE = 1 << 10 };

/* These operators do not rescale. */
static bool keeps_quantization(tflite_node *node)
{
    if (!quantized_fits(node, 1))
        return false;

    const tflite_tensor *x = tflite_input_tensor(node, 0);
    const tflite_tensor *y = tflite_output_tensor(node, 0);
    return fabsf(tflite_scale(x) - tflite_scale(y)) <= tflite_scale(y) / 1000 &&
           tflite_zero_point(x) == tflite_zero_point(y);
}

/* Of x + offset. */
static graph_value *window_averages(model_graph *graph, graph_value *x, int32_t offset,
                                    const pool_attributes *pool)
{
    graph_value *one = GRAPH_INTEGERS(graph, 1);
    graph_value *plane = GRAPH_CONCAT(graph, 0, one, graph_sizes(graph, x, 1, 3), one);
    graph_value *ones = graph_fill(graph, INGOT_U8, 1, plane);
    graph_value *counts = quantized_pooled_sums(graph, ones, pool);

    graph_value *offsets = graph_with_number(graph, OP_MULTIPLY, counts, offset);
    return q31_divide(graph, q31_add(graph, quantized_pooled_sums(graph, x, pool), offsets),
                      counts);
}

/* An average's ties go away from zero, so that of uint8 is not that of int8. */
graph_value *quantized_pool(tflite_node *node)
{
    if (!keeps_quantization(node) || !tflite_has_rank(node, "an input", node->inputs[0], 4))
        return NULL;

    model_graph *graph = node->graph;
    pool_attributes pool = tflite_pool_window(node);
    fixed_result y = quantized_result(node);
    graph_value *x = quantized_operand(node, 0).data;
    int32_t zero = tflite_zero_point(tflite_output_tensor(node, 0));
    if (x->type == INGOT_I8 && (zero == y.zero || node->code == OP_MAX_POOL))
        return quantized_deliver(node,
                                 graph_fixed_pool(graph, node->code, x, &pool, y.low, y.high));
    if (node->code == OP_MAX_POOL)
        return NULL; /* which is exact in floats */
    return quantized_finish(
        node, q31_plus(graph, window_averages(graph, x, zero - y.zero, &pool), -zero));
}

/* Where each of `count` points lies along an axis of that size, in units of 1 / POSITION_ONE. */
static graph_value *sample_positions(tflite_node *node, int64_t size, int64_t count)
{
    model_graph *graph = node->graph;
    int64_t corners = fb_byte(node->options, TFL_BILINEAR_ALIGNS_CORNERS) && count > 1;
    bool is_centred = fb_byte(node->options, TFL_BILINEAR_ALIGNS_CORNERS + 1);
    int64_t step = (POSITION_ONE * (size - corners) + (count - corners) / 2) / (count - corners);
    graph_value *ends[] = {q31_number(graph, 0), q31_number(graph, count), q31_number(graph, 1)};
    graph_value *points = graph_add(graph, OP_RANGE, NULL, ends, COUNT_OF(ends));

    return q31_plus(graph, graph_with_number(graph, OP_MULTIPLY, points, (double)step),
                    is_centred ? step / 2 - POSITION_ONE / 2 : 0);
}

static graph_value *weighted_pixels(model_graph *graph, graph_value *x, int axis,
                                    graph_value *places, graph_value *weights)
{
    x = graph_widen(graph, GRAPH_ADD(graph, OP_GATHER, &(axis_attributes){axis}, x, places));
    return graph_binary(graph, OP_MULTIPLY, x, graph_along_axis(graph, weights, 4, axis));
}

/* The result is POSITION_ONE times too large. */
static graph_value *blend_along(tflite_node *node, graph_value *x, int axis, int64_t count)
{
    model_graph *graph = node->graph;
    int64_t last = x->shape.dims[axis] - 1;
    graph_value *positions =
        graph_clip(graph, sample_positions(node, last + 1, count), 0, (double)last * POSITION_ONE);
    graph_value *lower = graph_with_number(graph, OP_DIVIDE, positions, POSITION_ONE);
    graph_value *upper =
        graph_with_number(graph, OP_MINIMUM, q31_plus(graph, lower, 1), (double)last);
    graph_value *past = graph_with_number(graph, OP_MODULO, positions, POSITION_ONE);
    graph_value *rest = q31_subtract(graph, q31_number(graph, POSITION_ONE), past);
    graph_value *first = weighted_pixels(graph, x, axis, lower, rest);

    return q31_add(graph, first, weighted_pixels(graph, x, axis, upper, past));
}

graph_value *quantized_resize_bilinear(tflite_node *node)
{
    int32_t counts[2] = {0};

    if (!keeps_quantization(node) || !tflite_has_rank(node, "an input", node->inputs[0], 4) ||
        !tflite_input(node, 1)->is_constant || node->inputs[0]->type == INGOT_U8)
        return NULL;

    graph_value *x = node->inputs[0];
    tflite_constant_list(node, 1, counts, COUNT_OF(counts));
    for (int i = 0; i < 2; i++)
        if (counts[i] < 1 || x->shape.dims[i + 1] < 1 || x->shape.dims[i + 1] > INT32_MAX)
            return NULL;
    for (int i = 0; i < 2; i++)
        x = blend_along(node, x, i + 1, counts[i]);
    x = q31_divide(node->graph, x, q31_number(node->graph, (int64_t)POSITION_ONE * POSITION_ONE));
    return graph_cast(node->graph, x, node->inputs[0]->type);
}
