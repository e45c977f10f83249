/* Turns an integer product whose input was quantized by its own range into a layer that knows of
 * that range, and so can give each text of a batch its own. */
#include "formats/graph/quantized.h"
#include "tools/convert/passes.h"

/* Of the product of the span's scale and a constant, the constant; otherwise NULL. */
static graph_value *weight_scale(const graph_value *scale, const graph_value *span)
{
    const graph_node *product = graph_made_by(scale, OP_MULTIPLY);

    for (size_t side = 0; product && side < 2; side++)
        if (graph_span_of(product->inputs[side], 0) == span && product->inputs[!side]->is_constant)
            return product->inputs[!side];
    return NULL;
}

graph_value *fuse_dynamic(model_graph *graph, graph_node *node)
{
    graph_value *inputs[INTEGER_INPUT_COUNT];

    if (node->code != OP_INTEGER_MATMUL)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        inputs[i] = graph_node_input(node, i);

    const graph_node *bytes = graph_made_by(inputs[INTEGER_X], OP_QUANTIZE);
    graph_value *span = bytes ? graph_span_of(bytes->inputs[1], 0) : NULL;
    if (!span || span != graph_span_of(bytes->inputs[2], 1) || bytes->outputs->type != INGOT_U8 ||
        span != graph_span_of(inputs[INTEGER_X_ZERO], 1) || inputs[INTEGER_OFFSET] ||
        inputs[INTEGER_Y_ZERO] || inputs[INTEGER_WEIGHTS]->shape.rank != 2 ||
        bytes->inputs[0] != span->producer->inputs[0] || bytes->inputs[0]->shape.rank < 1)
        return NULL;
    inputs[INTEGER_X_ZERO] = span;
    inputs[INTEGER_SCALE] = weight_scale(inputs[INTEGER_SCALE], span);
    if (!inputs[INTEGER_SCALE])
        return NULL;
    /* Layers that read one x share its bytes, unless a branch or a loop made them for itself. */
    if (!span->packed || !span->packed->uses ||
        span->packed->producer->depth != span->producer->depth)
        span->packed = graph_binary(graph, OP_SPAN_QUANTIZE, bytes->inputs[0], span);
    inputs[INTEGER_X] = span->packed;
    return graph_add(graph, OP_DYNAMIC_DENSE, NULL, inputs, COUNT_OF(inputs));
}
