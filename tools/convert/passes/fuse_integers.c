/* Turns a layer on dequantized int8 tensors into an integer layer, and folds into it the scale, the
 * bias and the requantizing that follow. It runs before folding, which would hide the int8 weights.
 */
#include "formats/graph/composites/quantized.h"
#include "tools/convert/passes/passes.h"

enum { MOST_EXACT_DEPTH = INT32_MAX / (UINT8_MAX * UINT8_MAX) }; /* where no sum can overflow */

/* A layer's operand: a quantized tensor, dequantized and then only moved. */
typedef struct {
    graph_value *codes;
    graph_value *scale;
    graph_value *zero;
    move_path moves;
} quantized_operand;

static bool find_quantized(graph_value *y, quantized_operand *x)
{
    graph_value *real = NULL;
    const graph_pattern *dequantize =
        P_OP(OP_DEQUANTIZE, P_ANY(&x->codes), P_ANY(&x->scale), P_ANY(&x->zero));

    return graph_match(y, P_MOVED(&x->moves, P_BIND(&real, dequantize))) &&
           real->shape.rank != RANK_UNKNOWN && shapes_equal(&real->shape, &x->codes->shape);
}

/* The stride that an axis of that size and stride has after a transpose; 0 if it is not one whole
 * axis. */
static size_t stride_after_transpose(const graph_node *node, int64_t size, size_t stride)
{
    const tensor_shape *from = &node->inputs[0]->shape;

    for (int axis = 0; axis < from->rank && shape_is_known(from); axis++) {
        int source = node->attributes.of_transpose.order[axis];
        if (from->dims[source] == size && shape_product(from, source + 1, from->rank) == stride)
            return shape_product(&node->outputs->shape, axis + 1, from->rank);
    }
    return 0;
}

/* Whether a scale or a zero point is a scalar, or follows the channels, which end up with
 * that stride. */
static bool follows_channels(const quantized_operand *w, const graph_value *parameter,
                             size_t channels, size_t stride)
{
    const tensor_shape *shape = &w->codes->shape;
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
    for (size_t i = w->moves.count; i--;)
        if (w->moves.nodes[i]->code == OP_TRANSPOSE)
            own = stride_after_transpose(w->moves.nodes[i], (int64_t)count, own);
    return own && own == stride;
}

static bool suits_integer_layer(const graph_node *node, const quantized_operand *x,
                                const quantized_operand *w)
{
    const tensor_shape *shape = &node->inputs[1]->shape;
    size_t channels = 0;
    size_t stride = 1;
    int64_t depth = 0;

    if (shape->rank < 2 || !graph_has_one_element(x->scale) || !graph_has_one_element(x->zero))
        return false;
    if (!shape_is_known(shape) && node->code != OP_MATMUL)
        return false;
    if (node->code == OP_CONV) {
        channels = shape_product(shape, 0, 2);
        stride = shape_product(shape, 2, shape->rank);
        depth = (int64_t)stride;
    } else if (shape_is_known(shape)) {
        bool is_transposed = node->code == OP_MATMUL && node->attributes.of_matmul.transpose_b;
        channels = (size_t)shape->dims[shape->rank - (is_transposed ? 2 : 1)];
        stride = is_transposed ? (size_t)shape->dims[shape->rank - 1] : 1;
        depth = node->code == OP_MATMUL ? shape->dims[shape->rank - (is_transposed ? 1 : 2)] : 0;
    }
    return depth <= MOST_EXACT_DEPTH && follows_channels(w, w->scale, channels, stride) &&
           follows_channels(w, w->zero, channels, stride);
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
    quantized_operand x = {0};
    quantized_operand w = {0};

    if (!find_quantized(node->inputs[0], &x) || !find_quantized(node->inputs[1], &w) ||
        !suits_integer_layer(node, &x, &w))
        return NULL;
    inputs[INTEGER_X] = graph_repeat_moves(graph, &x.moves, x.codes);
    inputs[INTEGER_WEIGHTS] =
        integer_weights(graph, node, graph_repeat_moves(graph, &w.moves, w.codes));
    inputs[INTEGER_X_ZERO_POINT] = graph_layer_zero(graph, x.zero);
    inputs[INTEGER_WEIGHT_ZERO_POINT] =
        graph_optional_vector(graph, graph_layer_zero(graph, w.zero));
    inputs[INTEGER_SCALE] =
        graph_optional_vector(graph, graph_binary(graph, OP_MULTIPLY, x.scale, w.scale));
    if (node->code == OP_MATMUL)
        return graph_add(graph, OP_INTEGER_MATMUL, NULL, inputs, COUNT_OF(inputs));

    integer_conv_attributes attributes = {.window = node->attributes.of_conv.window};
    return graph_add(graph, OP_INTEGER_CONV, &attributes, inputs, COUNT_OF(inputs));
}

static bool takes_float_bias(const graph_value *y)
{
    return y->type == INGOT_F32 && graph_made_by(y, OP_INTEGER_MATMUL) &&
           !graph_node_input(y->producer, INTEGER_BIAS);
}

static bool takes_float_scale(const graph_value *y)
{
    return y->type == INGOT_I32 && graph_made_by(y, OP_INTEGER_MATMUL) &&
           !graph_node_input(y->producer, INTEGER_SCALE);
}

/* Gives a matmul the bias that is added to it, or the scale that it is multiplied by. */
static graph_value *fuse_integer_arithmetic(model_graph *graph, graph_value *result)
{
    graph_value *y = NULL;
    graph_value *parameter = NULL;
    const graph_pattern *unbiased = P_SOLE(P_IF(takes_float_bias, P_ANY(&y)));
    const graph_pattern *unscaled =
        P_SOLE(P_OP(OP_CAST, P_SOLE(P_IF(takes_float_scale, P_ANY(&y)))));

    if (result->type != INGOT_F32 ||
        !graph_match(result, P_EITHER(P_ADD(unbiased, P_ANY(&parameter)),
                                      P_MUL(unscaled, P_ANY(&parameter)))) ||
        y->shape.rank < 1 || y->producer->inputs[INTEGER_WEIGHTS]->shape.rank < 2)
        return NULL;

    const tensor_shape *shape = &parameter->shape;
    if (shape->rank != 0 &&
        (shape->rank != 1 ||
         (shape->dims[0] != 1 && shape->dims[0] != y->shape.dims[y->shape.rank - 1])))
        return NULL;
    return graph_add_with(graph, y->producer, y->type == INGOT_F32 ? INTEGER_BIAS : INTEGER_SCALE,
                          parameter);
}

static graph_value *fuse_requantizing(model_graph *graph, const graph_node *node)
{
    graph_value *y = NULL;
    const graph_pattern *conv = P_OP(OP_TRANSPOSE, P_SOLE(P_BIND(&y, P_OP(OP_INTEGER_CONV, NULL))));
    const graph_pattern *matmul = P_BIND(&y, P_OP(OP_INTEGER_MATMUL, NULL));

    if (!graph_match(node->outputs, P_OP(OP_QUANTIZE, P_SOLE(P_EITHER(conv, matmul)))) ||
        y->type != INGOT_F32 || node->inputs[1]->shape.rank != 0 ||
        node->inputs[2]->shape.rank != 0)
        return NULL;

    node_draft layer = graph_draft(y->producer);
    for (size_t i = INTEGER_SCALE; i <= INTEGER_BIAS; i++)
        if (layer.inputs[i])
            layer.inputs[i] = graph_binary(graph, OP_DIVIDE, layer.inputs[i], node->inputs[1]);
    layer.inputs[INTEGER_Y_ZERO_POINT] = node->inputs[2];
    if (layer.code == OP_INTEGER_MATMUL) {
        layer.attributes.of_integer_matmul.rounding = node->attributes.of_quantize.rounding;
        return graph_add_draft(graph, &layer);
    }
    layer.attributes.of_integer_conv.rounding = node->attributes.of_quantize.rounding;
    return graph_transpose(graph, graph_add_draft(graph, &layer),
                           node->inputs[0]->producer->attributes.of_transpose);
}

/* Dequantizes the rows that are looked up, in place of the whole table. */
static graph_value *gather_quantized(model_graph *graph, const graph_node *node)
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

static graph_value *fuse_integer_node(model_graph *graph, graph_node *node)
{
    switch (node->code) {
    case OP_MATMUL:
    case OP_CONV:
    case OP_DEPTHWISE_CONV:
        return to_integer_layer(graph, node);
    case OP_ADD:
    case OP_MULTIPLY:
        return fuse_integer_arithmetic(graph, node->outputs);
    case OP_QUANTIZE:
        return fuse_requantizing(graph, node);
    case OP_GATHER:
        return gather_quantized(graph, node);
    default:
        return NULL;
    }
}

PASS_OF_RULE(fuse_integers, fuse_integer_node)
