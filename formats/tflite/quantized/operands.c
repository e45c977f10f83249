/* The inputs and the output of an operator on quantized tensors. */
#include <math.h>

#include "formats/graph/rewrite.h"
#include "formats/tflite/quantized/quantized.h"

enum { UNSIGNED_OFFSET = 128 };

bool quantized_is_plain(tflite_node *node, const tflite_tensor *tensor)
{
    bool is_8_bit = tensor->type == INGOT_I8 || tensor->type == INGOT_U8;

    if (!is_8_bit && tensor->type != INGOT_I16)
        return false;
    if (!tensor->quantization.count)
        (void)TFLITE_INVALID(node, "tensor \"%s\" has no scale, or one of 0", tensor->name);
    return tensor->quantization.count == 1 && (is_8_bit || !tflite_zero_point(tensor));
}

bool quantized_has_plain(tflite_node *node, size_t index, ingot_type type)
{
    const tflite_tensor *tensor = tflite_input_tensor(node, index);

    return tensor->type == type && quantized_is_plain(node, tensor);
}

bool quantized_fits(tflite_node *node, size_t count)
{
    const tflite_tensor *y = tflite_output_tensor(node, 0);

    if (!quantized_is_plain(node, y) || tflite_activation(node) == FUSED_TANH)
        return false;
    for (size_t i = 0; i < count; i++) {
        const tflite_tensor *x = tflite_input_tensor(node, i);
        if (!quantized_has_plain(node, i, y->type))
            return false;
        if (tflite_scale(x) >= ldexp(tflite_scale(y), 31))
            (void)TFLITE_UNSUPPORTED(node, "the scale of \"%s\" is over 2^31 times the output's",
                                     x->name);
    }
    return node->graph->status == INGOT_OK;
}

static int32_t signed_zero_point(const tflite_tensor *tensor)
{
    return tflite_zero_point(tensor) - (tensor->type == INGOT_U8 ? UNSIGNED_OFFSET : 0);
}

/* Some converters wrote such scales with few digits. */
bool quantized_gives(tflite_node *node, float scale, int32_t zero)
{
    const tflite_tensor *y = tflite_output_tensor(node, 0);

    return fabsf(tflite_scale(y) - scale) <= scale / 1000 && signed_zero_point(y) == zero;
}

fixed_value quantized_operand(tflite_node *node, size_t index)
{
    const tflite_tensor *tensor = tflite_input_tensor(node, index);
    graph_value *x = tflite_input(node, index);
    graph_value *data =
        x->type == INGOT_U8 ? quantized_flip(node->graph, x) : graph_unpacked(node->graph, x);

    if (x->is_constant)
        data = graph_fold(node->graph, data);
    return (fixed_value){data, tflite_scale(tensor), signed_zero_point(tensor)};
}

fixed_result quantized_result(tflite_node *node)
{
    const tflite_tensor *y = tflite_output_tensor(node, 0);
    clip_attributes range = tflite_activation_range(tflite_activation(node));
    double limit = ldexp(1, (int)size_min(ingot_type_bits(y->type), 32) - 1);
    fixed_result result = {.scale = tflite_scale(y), .zero = signed_zero_point(y)};

    result.low = (int32_t)fmax(result.zero + (double)roundf(range.low / result.scale), -limit);
    result.high = (int32_t)fmin(result.zero + (double)roundf(range.high / result.scale), limit - 1);
    return result;
}

graph_value *quantized_steps(model_graph *graph, fixed_value x)
{
    return q31_plus(graph, graph_cast(graph, x.data, INGOT_I64), -(int64_t)x.zero);
}

/* The cast truncates, so twice x tells whether its fraction reaches a half. */
graph_value *quantized_round(model_graph *graph, graph_value *x)
{
    x = graph_with_number(graph, OP_MULTIPLY, graph_clip(graph, x, INT32_MIN, INT32_MAX), 2);
    return q31_shift(graph, graph_cast(graph, x, INGOT_I64), -1);
}

graph_value *quantized_finish(tflite_node *node, graph_value *steps)
{
    ingot_type type = tflite_output_tensor(node, 0)->type;
    fixed_result y = quantized_result(node);
    graph_value *x = graph_clip(node->graph, q31_plus(node->graph, steps, y.zero), y.low, y.high);

    return quantized_deliver(node, graph_cast(node->graph, x, type == INGOT_U8 ? INGOT_I8 : type));
}

graph_value *quantized_deliver(tflite_node *node, graph_value *y)
{
    return tflite_output_tensor(node, 0)->type == INGOT_U8 ? quantized_flip(node->graph, y) : y;
}
