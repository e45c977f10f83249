/* Stores a layer's weights as panels, which kernels read where they lie. */
#include <stdlib.h>
#include <string.h>

#include "kernels/kernels.h"
#include "tools/convert/passes/panels.h"
#include "tools/convert/passes/passes.h"

static bool takes_panels(const graph_node *node, const graph_value *weights)
{
    if (node->code == OP_DENSE || node->code == OP_CONV)
        return weights->type == INGOT_F32;
    return (node->code == OP_INTEGER_CONV || node->code == OP_DYNAMIC_DENSE ||
            (node->code == OP_INTEGER_MATMUL && weights->shape.rank == 2)) &&
           (weights->type == INGOT_I8 || weights->type == INGOT_U8);
}

/* The zero point of u8 weights, once a panel has lowered them to i8. */
static graph_value *lowered_zero(model_graph *graph, graph_value *zero)
{
    if (!zero)
        return graph_number(graph, INGOT_I32, INT8_MIN);
    zero = graph_fold(graph, graph_cast(graph, zero, INGOT_I64));
    zero = graph_fold(graph, graph_with_number(graph, OP_ADD, zero, INT8_MIN));
    return graph_fold(graph, graph_cast(graph, zero, INGOT_I32));
}

/* For each panel of bytes, whether all its weights are small; NULL if no panel's are. */
static graph_value *small_marks(model_graph *graph, const graph_value *panels, int channel_axis)
{
    const tensor_shape *shape = &panels->shape;
    size_t count = shape_product(shape, 0, channel_axis) *
                   divide_up((size_t)shape->dims[channel_axis], PANEL_WIDTH);
    graph_value *result =
        graph_constant(graph, INGOT_U8, &(tensor_shape){1, {(int64_t)count}}, LAYOUT_ROWS);
    uint8_t *marks = result->block;
    const int8_t *weights = panels->data;

    if (!marks || !weights)
        return NULL;
    for (size_t i = 0, size = graph_value_bytes(panels) / count; i < count; i++, weights += size) {
        size_t k = 0;
        while (k < size && abs(weights[k]) <= SMALL_WEIGHT)
            k++;
        marks[i] = k == size;
    }
    return memchr(marks, true, count) ? result : NULL;
}

graph_value *pack_weights(model_graph *graph, graph_node *node)
{
    int channel_axis = node->code == OP_CONV || node->code == OP_INTEGER_CONV ? 1 : 0;
    graph_value *weights = graph_node_input(node, LAYER_WEIGHTS);
    graph_value *inputs[INTEGER_INPUT_COUNT];

    if (!takes_panels(node, weights) || !suits_panels(weights, channel_axis))
        return NULL;
    if (!weights->packed)
        weights->packed = graph_panels(graph, weights, channel_axis, LAYOUT_PANELS);
    graph_copy_inputs(node, inputs, COUNT_OF(inputs));
    inputs[LAYER_WEIGHTS] = weights->packed;
    if (weights->type == INGOT_U8)
        inputs[INTEGER_WEIGHT_ZERO] = lowered_zero(graph, inputs[INTEGER_WEIGHT_ZERO]);
    if (weights->type != INGOT_F32) {
        inputs[INTEGER_SMALL] = small_marks(graph, weights->packed, channel_axis);
        if (graph_is_all_zeros(inputs[INTEGER_WEIGHT_ZERO]))
            inputs[INTEGER_WEIGHT_ZERO] = NULL;
    }
    return graph_add(graph, node->code, &node->attributes, inputs, COUNT_OF(inputs));
}
