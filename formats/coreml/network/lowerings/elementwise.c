/* Arithmetic, comparisons and logic. */
#include <math.h>

#include "formats/coreml/network/layer.h"
#include "formats/graph/composites/elementwise.h"

static graph_value *lower_function(coreml_layer *layer)
{
    return graph_unary(layer->graph, layer->code, layer_input(layer, 0));
}

static graph_value *lower_sign(coreml_layer *layer)
{
    return graph_sign(layer->graph, layer_input(layer, 0));
}

static graph_value *lower_exp2(coreml_layer *layer)
{
    return graph_exp2(layer->graph, layer_input(layer, 0));
}

static graph_value *lower_clip(coreml_layer *layer)
{
    enum { LOW = 1, HIGH };

    return graph_clamp(layer->graph, layer_input(layer, 0), layer_float(layer, LOW),
                       layer_float(layer, HIGH));
}

static graph_value *lower_unary(coreml_layer *layer)
{
    enum { TYPE = 1, ALPHA, EPSILON, SHIFT, SCALE };
    enum { SQRT, RSQRT, INVERSE, POWER, EXP, LOG, ABS, THRESHOLD, TYPE_COUNT };
    model_graph *graph = layer->graph;
    float epsilon = layer_nonzero(layer, EPSILON, 1e-6f);
    graph_value *x = graph_affine(graph, layer_input(layer, 0), layer_nonzero(layer, SCALE, 1),
                                  layer_float(layer, SHIFT));

    switch (layer_mode(layer, TYPE, TYPE_COUNT)) {
    case SQRT:
        return graph_unary(graph, OP_SQRT, x);
    case RSQRT:
        return graph_inverse_root(graph, graph_affine(graph, x, 1, epsilon));
    case INVERSE:
        return graph_reciprocal(graph, graph_affine(graph, x, 1, epsilon));
    case POWER:
        return graph_with_number(graph, OP_POWER, x, layer_float(layer, ALPHA));
    case EXP:
        return graph_unary(graph, OP_EXP, x);
    case LOG: /* its formula has no epsilon, but coremltools passes that of its own log here */
        return graph_unary(graph, OP_LOG, graph_affine(graph, x, 1, layer_float(layer, EPSILON)));
    case ABS:
        return graph_unary(graph, OP_ABS, x);
    default:
        return graph_clamp(graph, x, layer_float(layer, ALPHA), INFINITY);
    }
}

static graph_value *lower_binary(coreml_layer *layer)
{
    return graph_binary(layer->graph, layer->code, layer_input(layer, 0), layer_input(layer, 1));
}

static graph_value *lower_floor_divide(coreml_layer *layer)
{
    return graph_floor_divide(layer->graph, layer_input(layer, 0), layer_input(layer, 1));
}

static graph_value *lower_variadic(coreml_layer *layer)
{
    graph_value *result = layer_input(layer, 0);

    for (size_t i = 1; i < layer->input_count; i++)
        result = graph_binary(layer->graph, layer->code, result, layer_input(layer, i));
    return result;
}

/* Of all the inputs, or of a single one and a number. */
static graph_value *lower_sum_or_product(coreml_layer *layer)
{
    enum { ALPHA = 1 };
    float alpha = layer_float(layer, ALPHA);

    if (layer->input_count != 1)
        return lower_variadic(layer);
    return layer->code == OP_ADD ? graph_affine(layer->graph, layer_input(layer, 0), 1, alpha)
                                 : graph_affine(layer->graph, layer_input(layer, 0), alpha, 0);
}

static graph_value *lower_average(coreml_layer *layer)
{
    return graph_with_number(layer->graph, OP_DIVIDE, lower_variadic(layer),
                             (double)layer->input_count);
}

/* Weights of the shape [C] or [C, H, W], in which any size may be 1. They lose their leading 1s, so
 * that passes know a vector when they see one. */
static graph_value *image_weights(coreml_layer *layer, uint32_t shape_field, uint32_t weights_field)
{
    int32_t sizes[] = {1, 1, 1};
    size_t count = layer_int32s(layer, layer->params, shape_field, sizes, COUNT_OF(sizes));
    tensor_shape shape = {3, {sizes[0], sizes[1], sizes[2]}};
    int rank = shape.rank;

    if ((count != 1 && count != 3) || sizes[0] < 1 || sizes[1] < 1 || sizes[2] < 1)
        return LAYER_INVALID(layer, "the shape of its weights must be 1 or 3 positive sizes");
    while (rank && sizes[shape.rank - rank] == 1)
        rank--;
    return graph_with_rank(layer->graph,
                           layer_needed_weights(layer, layer_part(layer, weights_field), &shape, 0),
                           rank);
}

static graph_value *lower_bias(coreml_layer *layer)
{
    enum { SHAPE = 1, WEIGHTS };

    return graph_binary(layer->graph, OP_ADD, layer_input(layer, 0),
                        image_weights(layer, SHAPE, WEIGHTS));
}

static graph_value *lower_scale(coreml_layer *layer)
{
    enum { SCALE_SHAPE = 1, SCALE, HAS_BIAS, BIAS_SHAPE, BIAS };
    graph_value *scale = image_weights(layer, SCALE_SHAPE, SCALE);
    graph_value *bias = layer_flag(layer, HAS_BIAS) ? image_weights(layer, BIAS_SHAPE, BIAS) : NULL;

    return graph_scale_shift(layer->graph, layer_input(layer, 0), scale, bias);
}

/* What the first input is compared with: the second, or else a number. */
static graph_value *compared_with(coreml_layer *layer)
{
    enum { EQUALITY_ALPHA = 1, ORDER_ALPHA };
    float alpha = layer_float(layer, layer->code == OP_EQUAL ? EQUALITY_ALPHA : ORDER_ALPHA);

    if (layer->input_count > 1)
        return layer_input(layer, 1);
    return graph_number(layer->graph, INGOT_F32, alpha);
}

static graph_value *lower_comparison(coreml_layer *layer)
{
    return graph_binary(layer->graph, layer->code, layer_input(layer, 0), compared_with(layer));
}

static graph_value *lower_swapped_comparison(coreml_layer *layer)
{
    return graph_binary(layer->graph, layer->code, compared_with(layer), layer_input(layer, 0));
}

static graph_value *lower_not_equal(coreml_layer *layer)
{
    return graph_not(layer->graph, lower_comparison(layer));
}

static graph_value *lower_connective(coreml_layer *layer)
{
    return graph_binary(layer->graph, layer->code, layer_as(layer, 0, INGOT_BOOL),
                        layer_as(layer, 1, INGOT_BOOL));
}

static graph_value *lower_not(coreml_layer *layer)
{
    return graph_not(layer->graph, layer_as(layer, 0, INGOT_BOOL));
}

static graph_value *lower_where(coreml_layer *layer)
{
    return GRAPH_ADD(layer->graph, OP_WHERE, NULL, layer_as(layer, 0, INGOT_BOOL),
                     layer_input(layer, 1), layer_input(layer, 2));
}

const layer_lowering elementwise_layers[] = {
    {"acos", 735, lower_function, OP_ACOS, LAYER_TRAILING},
    {"acosh", 775, lower_function, OP_ACOSH, LAYER_TRAILING},
    {"add", 230, lower_sum_or_product, OP_ADD, LAYER_TRAILING},
    {"addBroadcastable", 880, lower_binary, OP_ADD, LAYER_TRAILING},
    {"asin", 730, lower_function, OP_ASIN, LAYER_TRAILING},
    {"asinh", 770, lower_function, OP_ASINH, LAYER_TRAILING},
    {"atan", 740, lower_function, OP_ATAN, LAYER_TRAILING},
    {"atanh", 780, lower_function, OP_ATANH, LAYER_TRAILING},
    {"average", 240, lower_average, OP_ADD, LAYER_TRAILING},
    {"bias", 250, lower_bias, OP_NONE, LAYER_TRAILING},
    {"ceil", 665, lower_function, OP_CEIL, LAYER_TRAILING},
    {"clip", 660, lower_clip, OP_NONE, LAYER_TRAILING},
    {"cos", 715, lower_function, OP_COS, LAYER_TRAILING},
    {"cosh", 755, lower_function, OP_COSH, LAYER_TRAILING},
    {"divideBroadcastable", 890, lower_binary, OP_DIVIDE, LAYER_TRAILING},
    {"equal", 815, lower_comparison, OP_EQUAL, LAYER_TRAILING},
    {"erf", 790, lower_function, OP_ERF, LAYER_TRAILING},
    {"exp2", 700, lower_exp2, OP_NONE, LAYER_TRAILING},
    {"floor", 670, lower_function, OP_FLOOR, LAYER_TRAILING},
    {"floorDivBroadcastable", 895, lower_floor_divide, OP_NONE, LAYER_TRAILING},
    {"greaterEqual", 832, lower_swapped_comparison, OP_LESS_EQUAL, LAYER_TRAILING},
    {"greaterThan", 830, lower_swapped_comparison, OP_LESS, LAYER_TRAILING},
    {"lessEqual", 827, lower_comparison, OP_LESS_EQUAL, LAYER_TRAILING},
    {"lessThan", 825, lower_comparison, OP_LESS, LAYER_TRAILING},
    {"logicalAnd", 855, lower_connective, OP_AND, LAYER_TRAILING},
    {"logicalNot", 850, lower_not, OP_NONE, LAYER_TRAILING},
    {"logicalOr", 840, lower_connective, OP_OR, LAYER_TRAILING},
    {"logicalXor", 845, lower_connective, OP_XOR, LAYER_TRAILING},
    {"max", 260, lower_variadic, OP_MAXIMUM, LAYER_TRAILING},
    {"maxBroadcastable", 875, lower_binary, OP_MAXIMUM, LAYER_TRAILING},
    {"min", 261, lower_variadic, OP_MINIMUM, LAYER_TRAILING},
    {"minBroadcastable", 870, lower_binary, OP_MINIMUM, LAYER_TRAILING},
    {"modBroadcastable", 865, lower_binary, OP_MODULO, LAYER_TRAILING},
    {"multiply", 231, lower_sum_or_product, OP_MULTIPLY, LAYER_TRAILING},
    {"multiplyBroadcastable", 900, lower_binary, OP_MULTIPLY, LAYER_TRAILING},
    {"notEqual", 820, lower_not_equal, OP_EQUAL, LAYER_TRAILING},
    {"powBroadcastable", 885, lower_binary, OP_POWER, LAYER_TRAILING},
    {"round", 685, lower_function, OP_ROUND, LAYER_TRAILING},
    {"scale", 245, lower_scale, OP_NONE, LAYER_TRAILING},
    {"sign", 680, lower_sign, OP_NONE, LAYER_TRAILING},
    {"sin", 710, lower_function, OP_SIN, LAYER_TRAILING},
    {"sinh", 750, lower_function, OP_SINH, LAYER_TRAILING},
    {"subtractBroadcastable", 905, lower_binary, OP_SUBTRACT, LAYER_TRAILING},
    {"tan", 720, lower_function, OP_TAN, LAYER_TRAILING},
    {"tanh", 760, lower_function, OP_TANH, LAYER_TRAILING},
    {"unary", 220, lower_unary, OP_NONE, LAYER_TRAILING},
    {"whereBroadcastable", 1330, lower_where, OP_NONE, LAYER_TRAILING},
    {NULL, 0, NULL, OP_NONE, 0},
};
