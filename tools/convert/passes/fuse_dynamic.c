/* Turns an integer product whose input was quantized by its own range into a layer that knows of
 * that range, and so can give each text of a batch its own. Then folds into that layer a residual
 * and an activation, in that order. */
#include "formats/graph/composites/quantized.h"
#include "tools/convert/passes/passes.h"

/* Of the product of the span's scale and a constant, the constant; otherwise NULL. */
static graph_value *weight_scale(const graph_value *scale, const graph_value *span)
{
    const graph_node *product = graph_made_by(scale, OP_MULTIPLY);

    for (size_t side = 0; product && side < 2; side++)
        if (graph_span_of(product->inputs[side], 0) == span && product->inputs[!side]->is_constant)
            return product->inputs[!side];
    return NULL;
}

static graph_value *to_dynamic_dense(model_graph *graph, const graph_node *node)
{
    graph_value *inputs[INTEGER_INPUT_COUNT];

    graph_copy_inputs(node, inputs, COUNT_OF(inputs));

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

/* The layer that makes y, if it has no activation yet and nothing else reads y. */
static const graph_node *open_layer(const model_graph *graph, const graph_value *y)
{
    const graph_node *layer = graph_sole_source(graph, y);

    return layer && layer->code == OP_DYNAMIC_DENSE &&
                   !layer->attributes.of_dynamic_dense.activation
               ? layer
               : NULL;
}

static graph_value *with_ending(model_graph *graph, const graph_node *layer, graph_value *residual,
                                epilogue_attributes epilogue)
{
    graph_value *inputs[INTEGER_INPUT_COUNT];

    graph_copy_inputs(layer, inputs, COUNT_OF(inputs));
    inputs[INTEGER_RESIDUAL] = residual;
    graph->origin = layer->name;
    return graph_add(graph, OP_DYNAMIC_DENSE, &epilogue, inputs, COUNT_OF(inputs));
}

static graph_value *fuse_dynamic_residual(model_graph *graph, const graph_node *sum)
{
    for (size_t side = 0; side < 2; side++) {
        const graph_node *layer = open_layer(graph, sum->inputs[side]);
        graph_value *other = sum->inputs[!side];

        if (layer && !graph_node_input(layer, INTEGER_RESIDUAL) &&
            shapes_equal(&layer->outputs->shape, &other->shape))
            return with_ending(graph, layer, other, (epilogue_attributes){0});
    }
    return NULL;
}

static graph_value *fuse_dynamic_activation(model_graph *graph, const graph_node *node)
{
    const graph_node *layer = open_layer(graph, node->inputs[0]);
    epilogue_attributes epilogue = {.activation = node->code};

    if (!layer)
        return NULL;
    if (node->code == OP_CLIP)
        epilogue.clip = node->attributes.of_clip;
    return with_ending(graph, layer, graph_node_input(layer, INTEGER_RESIDUAL), epilogue);
}

graph_value *fuse_dynamic(model_graph *graph, graph_node *node)
{
    if (node->code == OP_INTEGER_MATMUL)
        return to_dynamic_dense(graph, node);
    if (node->code == OP_ADD)
        return fuse_dynamic_residual(graph, node);
    return op_family_of(node->code) == FAMILY_ACTIVATION ? fuse_dynamic_activation(graph, node)
                                                         : NULL;
}
