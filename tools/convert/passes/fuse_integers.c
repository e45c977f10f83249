/* Turns a layer on dequantized bytes into an integer layer, and folds into it the scale, the bias
 * and the quantizing that follow. It runs before constants are folded, which would hide the bytes.
 */
#include "formats/graph/composites/quantized.h"
#include "tools/convert/passes/passes.h"

enum {
    MOST_MOVES = 4,
    MOST_EXACT_DEPTH = INT32_MAX / (UINT8_MAX * UINT8_MAX), /* where no sum can overflow */
};

/* A dequantize node, and the nodes that only move its result on the way to a layer, last first. */
typedef struct {
    const graph_node *source;
    const graph_node *moves[MOST_MOVES];
    size_t count;
} byte_trail;

static bool trace_bytes(const graph_value *value, byte_trail *trail)
{
    for (trail->count = 0; value->producer && value->shape.rank != RANK_UNKNOWN; trail->count++) {
        op_code code = value->producer->code;
        trail->source = value->producer;
        if (code == OP_DEQUANTIZE)
            return shapes_equal(&value->shape, &trail->source->inputs[0]->shape);
        if (trail->count == MOST_MOVES || (code != OP_TRANSPOSE && code != OP_RESHAPE &&
                                           code != OP_SQUEEZE && code != OP_UNSQUEEZE))
            return false;
        trail->moves[trail->count] = value->producer;
        value = value->producer->inputs[0];
    }
    return false;
}

static graph_value *moved_bytes(model_graph *graph, const byte_trail *trail)
{
    graph_value *x = trail->source->inputs[0];

    for (size_t i = trail->count; i--;)
        x = GRAPH_ADD(graph, trail->moves[i]->code, &trail->moves[i]->attributes, x,
                      graph_node_input(trail->moves[i], 1));
    return x;
}

/* Where an axis of that size and step goes in a transpose; 0 if it is not one whole axis. */
static size_t stride_after_transpose(const graph_node *node, int64_t size, size_t step)
{
    const tensor_shape *from = &node->inputs[0]->shape;

    for (int axis = 0; axis < from->rank && shape_is_known(from); axis++) {
        int source = node->attributes.of_transpose.order[axis];
        if (from->dims[source] == size && shape_product(from, source + 1, from->rank) == step)
            return shape_product(&node->outputs->shape, axis + 1, from->rank);
    }
    return 0;
}

/* Whether a scale or a zero point is one number, or follows the channels, which end up `step`
 * elements apart. */
static bool follows_channels(const byte_trail *trail, size_t input, size_t channels, size_t step)
{
    const graph_value *parameter = trail->source->inputs[input];
    const tensor_shape *shape = &trail->source->outputs->shape;
    size_t count = 0;
    size_t own = 0;

    if (graph_has_one_element(parameter))
        return true;
    if (!shape_count(&parameter->shape, &count) || count != channels || !shape_is_known(shape) ||
        parameter->shape.rank != shape->rank)
        return false;
    for (int axis = 0; axis < shape->rank; axis++)
        if (parameter->shape.dims[axis] == (int64_t)count)
            own = shape_product(shape, axis + 1, shape->rank);
    for (size_t i = trail->count; i--;)
        if (trail->moves[i]->code == OP_TRANSPOSE)
            own = stride_after_transpose(trail->moves[i], (int64_t)count, own);
    return own && own == step;
}

static bool suits_integer_layer(const graph_node *node, const byte_trail *x, const byte_trail *w)
{
    const tensor_shape *shape = &node->inputs[1]->shape;
    size_t channels = 0;
    size_t step = 1;
    int64_t depth = 0;

    if (shape->rank < 2 || !graph_has_one_element(x->source->inputs[1]) ||
        !graph_has_one_element(x->source->inputs[2]))
        return false;
    if (!shape_is_known(shape) && node->code != OP_MATMUL)
        return false;
    if (node->code == OP_CONV) {
        channels = shape_product(shape, 0, 2);
        step = shape_product(shape, 2, shape->rank);
        depth = (int64_t)step;
    } else if (shape_is_known(shape)) {
        bool is_transposed = node->code == OP_MATMUL && node->attributes.of_matmul.transpose_b;
        channels = (size_t)shape->dims[shape->rank - (is_transposed ? 2 : 1)];
        step = is_transposed ? (size_t)shape->dims[shape->rank - 1] : 1;
        depth = node->code == OP_MATMUL ? shape->dims[shape->rank - (is_transposed ? 1 : 2)] : 0;
    }
    return depth <= MOST_EXACT_DEPTH && follows_channels(w, 1, channels, step) &&
           follows_channels(w, 2, channels, step);
}

static graph_value *as_vector(model_graph *graph, graph_value *x)
{
    return x ? graph_as_vector(graph, x) : NULL;
}

/* From the layout of the float layer to that of the integer one. */
static graph_value *integer_weights(model_graph *graph, const graph_node *node, graph_value *w)
{
    int rank = node->inputs[1]->shape.rank;

    if (node->code == OP_MATMUL && !node->attributes.of_matmul.transpose_b)
        return graph_move_axis(graph, w, rank, rank - 1, rank - 2);
    if (node->code != OP_DEPTHWISE_CONV)
        return w;
    w = graph_move_axis(graph, w, rank, rank - 1, 0);
    return graph_binary(graph, OP_UNSQUEEZE, w, GRAPH_INTEGERS(graph, 1, -1));
}

static graph_value *to_integer_layer(model_graph *graph, const graph_node *node)
{
    graph_value *inputs[INTEGER_INPUT_COUNT] = {[INTEGER_BIAS] = graph_node_input(node, 2)};
    byte_trail x;
    byte_trail w;

    if (!trace_bytes(node->inputs[0], &x) || !trace_bytes(node->inputs[1], &w) ||
        !suits_integer_layer(node, &x, &w))
        return NULL;
    inputs[INTEGER_X] = moved_bytes(graph, &x);
    inputs[INTEGER_WEIGHTS] = integer_weights(graph, node, moved_bytes(graph, &w));
    inputs[INTEGER_X_ZERO] = graph_layer_zero(graph, x.source->inputs[2]);
    inputs[INTEGER_WEIGHT_ZERO] = as_vector(graph, graph_layer_zero(graph, w.source->inputs[2]));
    inputs[INTEGER_SCALE] = as_vector(
        graph, graph_binary(graph, OP_MULTIPLY, x.source->inputs[1], w.source->inputs[1]));
    if (node->code == OP_MATMUL)
        return graph_add(graph, OP_INTEGER_MATMUL, NULL, inputs, COUNT_OF(inputs));

    integer_conv_attributes attributes = {.window = node->attributes.of_conv.window};
    return graph_add(graph, OP_INTEGER_CONV, &attributes, inputs, COUNT_OF(inputs));
}

/* As graph_sole_source, for one operator and one type of result. */
static const graph_node *sole_maker(const model_graph *graph, const graph_value *y, op_code code,
                                    ingot_type type)
{
    const graph_node *maker = graph_sole_source(graph, y);

    return maker && maker->code == code && y->type == type ? maker : NULL;
}

/* Gives a product the scale or the bias that it lacks. */
static graph_value *with_parameter(model_graph *graph, const graph_node *layer, size_t input,
                                   graph_value *parameter)
{
    graph_value *inputs[INTEGER_INPUT_COUNT];

    if (!layer || graph_node_input(layer, input) || layer->inputs[INTEGER_WEIGHTS]->shape.rank < 2)
        return NULL;

    const tensor_shape *y = &layer->outputs->shape;
    const tensor_shape *shape = &parameter->shape;
    if (y->rank < 1 ||
        (shape->rank != 0 &&
         (shape->rank != 1 || (shape->dims[0] != 1 && shape->dims[0] != y->dims[y->rank - 1]))))
        return NULL;
    graph_copy_inputs(layer, inputs, COUNT_OF(inputs));
    inputs[input] = parameter;
    return graph_add(graph, layer->code, &layer->attributes, inputs, COUNT_OF(inputs));
}

static graph_value *fuse_integer_arithmetic(model_graph *graph, const graph_node *node, size_t side)
{
    graph_value *y = node->inputs[side];
    graph_value *other = node->inputs[1 - side];
    const graph_node *cast = sole_maker(graph, y, OP_CAST, INGOT_F32);

    if (node->code == OP_ADD)
        return with_parameter(graph, sole_maker(graph, y, OP_INTEGER_MATMUL, INGOT_F32),
                              INTEGER_BIAS, other);
    if (!cast)
        return NULL;
    return with_parameter(graph, sole_maker(graph, cast->inputs[0], OP_INTEGER_MATMUL, INGOT_I32),
                          INTEGER_SCALE, other);
}

static graph_value *fuse_requantizing(model_graph *graph, const graph_node *node)
{
    const graph_node *transpose = sole_maker(graph, node->inputs[0], OP_TRANSPOSE, INGOT_F32);
    const graph_node *layer =
        transpose ? sole_maker(graph, transpose->inputs[0], OP_INTEGER_CONV, INGOT_F32)
                  : sole_maker(graph, node->inputs[0], OP_INTEGER_MATMUL, INGOT_F32);
    graph_value *inputs[INTEGER_INPUT_COUNT];

    if (!layer || node->inputs[1]->shape.rank != 0 || node->inputs[2]->shape.rank != 0)
        return NULL;
    graph_copy_inputs(layer, inputs, COUNT_OF(inputs));
    for (size_t i = INTEGER_SCALE; i <= INTEGER_BIAS; i++)
        if (inputs[i])
            inputs[i] = graph_binary(graph, OP_DIVIDE, inputs[i], node->inputs[1]);
    inputs[INTEGER_Y_ZERO] = node->inputs[2];

    any_attributes attributes = layer->attributes;
    if (transpose)
        attributes.of_integer_conv.rounding = node->attributes.of_quantize.rounding;
    else
        attributes.of_integer_matmul.rounding = node->attributes.of_quantize.rounding;

    graph_value *y = graph_add(graph, layer->code, &attributes, inputs, COUNT_OF(inputs));
    return transpose ? graph_transpose(graph, y, transpose->attributes.of_transpose) : y;
}

/* Dequantizes the rows that are looked up, in place of the whole table. */
static graph_value *gather_bytes(model_graph *graph, const graph_node *node)
{
    const graph_node *source = graph_made_by(node->inputs[0], OP_DEQUANTIZE);
    const tensor_shape *table = &node->inputs[0]->shape;
    graph_value *inputs[3];

    if (!source || node->attributes.of_gather.axis != 0 || table->rank < 1 ||
        !shapes_equal(table, &source->inputs[0]->shape))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        graph_value *x = inputs[i] = source->inputs[i];
        if (x->shape.rank < table->rank)
            continue;
        if (x->shape.dims[0] == table->dims[0])
            inputs[i] = graph_binary(graph, OP_GATHER, x, node->inputs[1]);
        else if (x->shape.dims[0] == 1)
            inputs[i] = graph_binary(graph, OP_SQUEEZE, x, GRAPH_INTEGERS(graph, 0));
        else
            return NULL;
    }
    return graph_add(graph, OP_DEQUANTIZE, NULL, inputs, COUNT_OF(inputs));
}

graph_value *fuse_integers(model_graph *graph, graph_node *node)
{
    graph_value *fused = NULL;

    switch (node->code) {
    case OP_MATMUL:
    case OP_CONV:
    case OP_DEPTHWISE_CONV:
        return to_integer_layer(graph, node);
    case OP_ADD:
    case OP_MULTIPLY:
        fused = fuse_integer_arithmetic(graph, node, 0);
        return fused ? fused : fuse_integer_arithmetic(graph, node, 1);
    case OP_QUANTIZE:
        return fuse_requantizing(graph, node);
    case OP_GATHER:
        return gather_bytes(graph, node);
    default:
        return NULL;
    }
}
