/* Stores a layer's weights as panels, which kernels read where they lie. */
#include "tools/convert/panels.h"
#include "tools/convert/passes.h"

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

graph_value *pack_weights(model_graph *graph, graph_node *node)
{
    int channel_axis = node->code == OP_CONV || node->code == OP_INTEGER_CONV ? 1 : 0;
    graph_value *weights = graph_node_input(node, 1);
    graph_value *inputs[INTEGER_INPUT_COUNT];

    if (!takes_panels(node, weights) || !suits_panels(weights, channel_axis))
        return NULL;
    if (!weights->packed)
        weights->packed = graph_panels(graph, weights, channel_axis, LAYOUT_PANELS);
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        inputs[i] = i == 1 ? weights->packed : graph_node_input(node, i);
    if (weights->type == INGOT_U8)
        inputs[INTEGER_WEIGHT_ZERO] = lowered_zero(graph, inputs[INTEGER_WEIGHT_ZERO]);
    return graph_add(graph, node->code, &node->attributes, inputs, COUNT_OF(inputs));
}
