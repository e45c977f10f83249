/* Turns products with constant matrices into dense layers, and folds into each layer what follows
 * it: scales and shifts for each channel (which is all that batch norm is), a residual, and an
 * activation, in that order. */
#include <float.h>
#include <math.h>

#include "tools/convert/passes/passes.h"

#define MOST_FOLDED 1e15f

/* A bias starts its sum, so each product is rounded to the bias's last place, and not just the
 * result. And adding a larger number, to take it away again, is a way to round. */
#define MOST_SHIFT 0x1p16f

enum { WEIGHTS = LAYER_WEIGHTS, BIAS, RESIDUAL, LAYER_INPUTS };

/* A copy of a layer's node, to change and add again. */
typedef struct {
    const graph_node *node;
    any_attributes attributes;
    graph_value *inputs[LAYER_INPUTS];
} layer_draft;

static epilogue_attributes *draft_epilogue(layer_draft *layer)
{
    return layer->node->code == OP_DENSE ? &layer->attributes.of_dense
                                         : &layer->attributes.of_conv.epilogue;
}

/* False unless y comes from a layer with no activation yet, and nothing else reads it. */
static bool draft_layer(const model_graph *graph, const graph_value *y, layer_draft *layer)
{
    const graph_node *node = graph_sole_source(graph, y);

    if (!node || y->shape.rank < 1 ||
        (node->code != OP_DENSE && node->code != OP_CONV && node->code != OP_DEPTHWISE_CONV))
        return false;
    *layer = (layer_draft){.node = node, .attributes = node->attributes};
    graph_copy_inputs(node, layer->inputs, LAYER_INPUTS);
    return draft_epilogue(layer)->activation == OP_NONE;
}

static graph_value *add_layer(model_graph *graph, const layer_draft *layer)
{
    graph->origin = layer->node->name;
    return graph_add(graph, layer->node->code, &layer->attributes, layer->inputs, LAYER_INPUTS);
}

static graph_value *folded(model_graph *graph, op_code code, graph_value *a, graph_value *b)
{
    return graph_fold(graph, graph_binary(graph, code, a, b));
}

/* A constant that varies along the channels of y alone, as a vector of them; otherwise NULL. */
static graph_value *as_channel_vector(model_graph *graph, graph_value *constant,
                                      const graph_value *y)
{
    const tensor_shape *shape = &constant->shape;
    int64_t channels = y->shape.dims[y->shape.rank - 1];

    if (!constant->is_constant || shape->rank > y->shape.rank || channels < 1 ||
        shape_product(shape, 0, shape->rank - 1) != 1)
        return NULL;

    size_t count = shape_product(shape, 0, shape->rank);
    if (count != 1 && count != (size_t)channels)
        return NULL;
    constant = folded(graph, OP_RESHAPE, constant, GRAPH_INTEGERS(graph, -1));
    return folded(graph, OP_EXPAND, constant, GRAPH_INTEGERS(graph, channels));
}

/* The largest size of an element of an f32 constant, or NaN if it has one. */
static float largest_size(model_graph *graph, graph_value *constant)
{
    const float *elements = graph_data(graph, constant);
    size_t count = elements ? graph_element_count(constant) : 0;
    float largest = 0;

    for (size_t i = 0; i < count; i++)
        largest = fabsf(elements[i]) > largest || isnan(elements[i]) ? fabsf(elements[i]) : largest;
    return largest;
}

/* The product, unless it comes so near to either end of the floats' range that the layer's sums
 * might leave it where its results did not; then NULL. */
static graph_value *scaled_within_range(model_graph *graph, graph_value *constant,
                                        graph_value *scales)
{
    float before = largest_size(graph, constant);
    graph_value *product = graph_temporary(graph, folded(graph, OP_MULTIPLY, constant, scales));
    float after = product->is_constant ? largest_size(graph, product) : NAN;

    return after <= MOST_FOLDED && (after >= 1 / MOST_FOLDED || before == 0) ? product : NULL;
}

/* NULL if the new bias has overflowed. */
static graph_value *with_bias(model_graph *graph, layer_draft *layer, graph_value *bias)
{
    layer->inputs[BIAS] = bias;
    return !bias->is_constant || largest_size(graph, bias) <= FLT_MAX ? add_layer(graph, layer)
                                                                      : NULL;
}

/* Such a number, as in log(y + 1e-38), would be lost on a layer that flushes to zero. */
static bool is_subnormal(float number)
{
    return fpclassify(number) == FP_SUBNORMAL;
}

static graph_value *scale_layer(model_graph *graph, layer_draft *layer, graph_value *scales)
{
    const tensor_shape *shape = &layer->inputs[WEIGHTS]->shape;
    int channel_axes = layer->node->code == OP_CONV ? 2 : 1;
    int64_t sizes[INGOT_MAX_RANK] = {0};
    graph_value *spread = scales;

    if (!layer->inputs[WEIGHTS]->is_constant)
        return NULL;
    if (layer->node->code != OP_DEPTHWISE_CONV) { /* whose weights have the channels last */
        for (int axis = 0; axis < shape->rank; axis++)
            sizes[axis] = axis < channel_axes ? shape->dims[axis] : 1;
        spread =
            folded(graph, OP_RESHAPE, scales, graph_integers(graph, sizes, (size_t)shape->rank));
    }
    layer->inputs[WEIGHTS] = scaled_within_range(graph, layer->inputs[WEIGHTS], spread);
    if (!layer->inputs[WEIGHTS])
        return NULL;
    return layer->inputs[BIAS]
               ? with_bias(graph, layer, folded(graph, OP_MULTIPLY, layer->inputs[BIAS], scales))
               : add_layer(graph, layer);
}

static graph_value *shift_layer(model_graph *graph, layer_draft *layer, graph_value *shifts)
{
    graph_value *bias = layer->inputs[BIAS];
    float size = largest_size(graph, shifts);

    if (size > MOST_SHIFT || is_subnormal(size))
        return NULL;
    return with_bias(graph, layer, bias ? folded(graph, OP_ADD, bias, shifts) : shifts);
}

/* `side` is the input of the node that may come from a layer. */
static graph_value *fuse_arithmetic(model_graph *graph, const graph_node *node, size_t side)
{
    const graph_value *y = node->inputs[side];
    graph_value *other = node->inputs[1 - side];
    layer_draft layer;

    if (!draft_layer(graph, y, &layer) || layer.inputs[RESIDUAL] ||
        (layer.inputs[BIAS] && layer.inputs[BIAS]->shape.rank != 1))
        return NULL;

    graph_value *vector = as_channel_vector(graph, other, y);
    if (!vector) {
        layer.inputs[RESIDUAL] = other;
        return node->code == OP_ADD && layer.node->code != OP_DEPTHWISE_CONV &&
                       shapes_equal(&y->shape, &other->shape)
                   ? add_layer(graph, &layer)
                   : NULL;
    }
    if (node->code == OP_SUBTRACT)
        vector = folded(graph, OP_MULTIPLY, vector, graph_number(graph, INGOT_F32, -1));
    if (node->code == OP_DIVIDE)
        vector = folded(graph, OP_DIVIDE, graph_number(graph, INGOT_F32, 1), vector);
    return node->code == OP_ADD || node->code == OP_SUBTRACT ? shift_layer(graph, &layer, vector)
                                                             : scale_layer(graph, &layer, vector);
}

static graph_value *fuse_activation(model_graph *graph, const graph_node *node)
{
    layer_draft layer;

    if (!draft_layer(graph, node->inputs[0], &layer))
        return NULL;
    draft_epilogue(&layer)->activation = node->code;
    if (node->code == OP_CLIP) {
        clip_attributes clip = draft_epilogue(&layer)->clip = node->attributes.of_clip;
        if (is_subnormal(clip.low) || is_subnormal(clip.high))
            return NULL;
    }
    return add_layer(graph, &layer);
}

static graph_value *matmul_to_dense(model_graph *graph, const graph_node *node)
{
    graph_value *weights = node->inputs[1];

    if (!weights->is_constant || weights->shape.rank != 2 || weights->type != INGOT_F32)
        return NULL;
    if (node->attributes.of_matmul.transpose_b)
        return graph_binary(graph, OP_DENSE, node->inputs[0], weights);
    if (!weights->transposed || !weights->transposed->uses)
        weights->transposed = graph_fold(graph, graph_move_axis(graph, weights, 2, 0, 1));
    return graph_binary(graph, OP_DENSE, node->inputs[0], weights->transposed);
}

graph_value *fuse_layers(model_graph *graph, graph_node *node)
{
    graph_value *fused = NULL;

    switch (node->code) {
    case OP_MATMUL:
        return matmul_to_dense(graph, node);
    case OP_ADD:
    case OP_MULTIPLY:
        fused = fuse_arithmetic(graph, node, 0);
        return fused ? fused : fuse_arithmetic(graph, node, 1);
    case OP_SUBTRACT:
    case OP_DIVIDE:
        return fuse_arithmetic(graph, node, 0);
    default:
        return op_family_of(node->code) == FAMILY_ACTIVATION ? fuse_activation(graph, node) : NULL;
    }
}
