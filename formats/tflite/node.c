/* An operator's inputs and outputs. */
#include "formats/base/element.h"
#include "formats/graph/composites/quantized.h"
#include "formats/tflite/importer.h"

graph_value *tflite_optional(const tflite_node *node, size_t index)
{
    *node->inputs_asked = size_max(*node->inputs_asked, index + 1);
    return index < node->input_count ? node->inputs[index] : NULL;
}

graph_value *tflite_input(tflite_node *node, size_t index)
{
    graph_value *x = tflite_optional(node, index);

    return x ? x : TFLITE_INVALID(node, "input %zu is missing", index);
}

value_list tflite_all_inputs(tflite_node *node)
{
    for (size_t i = 0; i < size_max(node->input_count, 1); i++)
        tflite_input(node, i);
    return (value_list){node->inputs, node->graph->status == INGOT_OK ? node->input_count : 0};
}

graph_value *tflite_integers(tflite_node *node, size_t index)
{
    graph_value *x = tflite_input(node, index);

    if (type_is_float(x->type) || x->type == INGOT_BOOL)
        return TFLITE_INVALID(node, "input %zu: expected integers, got %s", index,
                              describe_tensor(x->type, &x->shape).text);
    return graph_widen(node->graph, x);
}

size_t tflite_constant_list(tflite_node *node, size_t index, int32_t *values, size_t capacity)
{
    graph_value *list = tflite_integers(node, index);
    size_t count = graph_value_bytes(list) / sizeof(int64_t);

    if (!list->is_constant || count > capacity)
        (void)TFLITE_UNSUPPORTED(node, "input %zu must be a constant of at most %zu element%s",
                                 index, capacity, capacity == 1 ? "" : "s");

    const void *data = graph_data(node->graph, list);
    if (node->graph->status != INGOT_OK)
        return 0;
    elements_convert(INGOT_I64, data, INGOT_I32, values, count);
    return count;
}

int32_t tflite_constant_integer(tflite_node *node, size_t index)
{
    int32_t value = 0;

    if (!tflite_constant_list(node, index, &value, 1))
        (void)TFLITE_INVALID(node, "input %zu is empty", index);
    return value;
}

int tflite_rank(tflite_node *node, const graph_value *x)
{
    if (x->shape.rank != RANK_UNKNOWN)
        return x->shape.rank;
    (void)TFLITE_UNSUPPORTED(node, "an input's rank must be known while converting");
    return 0;
}

bool tflite_has_rank(tflite_node *node, const char *role, const graph_value *x, int rank)
{
    if (tflite_rank(node, x) != rank)
        (void)TFLITE_INVALID(node, "expected %s of rank %d, got %s", role, rank,
                             describe_tensor(x->type, &x->shape).text);
    return node->graph->status == INGOT_OK;
}

static const tflite_tensor *tensor_at(tflite_tensors list, size_t index)
{
    static const tflite_tensor missing = {.name = ""};

    return index < list.count && list.items[index] ? list.items[index] : &missing;
}

const tflite_tensor *tflite_input_tensor(const tflite_node *node, size_t index)
{
    return tensor_at(node->source->inputs, index);
}

const tflite_tensor *tflite_output_tensor(const tflite_node *node, size_t index)
{
    return tensor_at(node->source->outputs, index);
}

float tflite_scale(const tflite_tensor *tensor)
{
    return tensor->quantization.count ? tensor->quantization.scales[0] : 0;
}

int32_t tflite_zero_point(const tflite_tensor *tensor)
{
    return tensor->quantization.count ? tensor->quantization.zero_points[0] : 0;
}

/* Scales or zero points, so that they broadcast to the tensor. */
static graph_value *parameter(model_graph *graph, const tflite_tensor *tensor, ingot_type type,
                              const void *data)
{
    const tflite_quantization *quantization = &tensor->quantization;

    if (quantization->count == 1)
        return graph_borrow(graph, type, &(tensor_shape){0}, data);

    tensor_shape shape = {1, {(int64_t)quantization->count}};
    return graph_along_axis(graph, graph_borrow(graph, type, &shape, data), tensor->shape.rank,
                            quantization->axis);
}

static quantized_value quantized_as(model_graph *graph, const tflite_tensor *tensor,
                                    graph_value *data)
{
    graph_value *scale = parameter(graph, tensor, INGOT_F32, tensor->quantization.scales);
    graph_value *zero = parameter(graph, tensor, INGOT_I32, tensor->quantization.zero_points);

    return (quantized_value){data, scale, graph_cast(graph, zero, tensor->type)};
}

graph_value *tflite_dequantize(model_graph *graph, graph_value *x, const tflite_tensor *tensor)
{
    return graph_dequantize(graph, quantized_as(graph, tensor, x));
}

graph_value *tflite_quantize(model_graph *graph, graph_value *x, const tflite_tensor *tensor)
{
    quantized_value quantized = quantized_as(graph, tensor, x);

    if (ingot_type_bits(tensor->type) != 8)
        return graph_quantize(graph, x, quantized.scale, quantized.zero);
    return GRAPH_ADD(graph, OP_QUANTIZE, &(rounding_attributes){ROUNDING_AWAY_FROM_ZERO}, x,
                     quantized.scale, quantized.zero);
}
