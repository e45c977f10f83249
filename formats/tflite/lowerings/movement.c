/* Joining, splitting, reordering, padding and repeating, for elements of any type. */
#include "formats/graph/composites/movement.h"
#include "formats/graph/composites/indexing.h"
#include "formats/tflite/importer.h"

static graph_value *lower_concatenation(tflite_node *node)
{
    if (tflite_activation(node) != FUSED_NONE)
        return TFLITE_UNSUPPORTED(node, "it cannot have a fused activation");
    return graph_join(node->graph, tflite_all_inputs(node),
                      fb_int32(node->options, TFL_CONCATENATION_AXIS, 0));
}

static graph_value *lower_pack(tflite_node *node)
{
    return graph_stack(node->graph, tflite_all_inputs(node),
                       fb_int32(node->options, TFL_PACK_AXIS, 0));
}

static graph_value *lower_unpack(tflite_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = tflite_input(node, 0);
    int axis =
        graph_find_axis(graph, fb_int32(node->options, TFL_PACK_AXIS, 0), tflite_rank(node, x));

    if (x->shape.dims[axis] != (int64_t)node->output_count)
        return TFLITE_INVALID(node, "axis %d of %s does not make %zu outputs", axis,
                              describe_tensor(x->type, &x->shape).text, node->output_count);
    for (size_t i = 0; i < node->output_count; i++) {
        graph_value *slice = graph_slice(graph, x, axis, (int64_t)i, (int64_t)i + 1);
        node->outputs[i] = graph_drop_axes(graph, node->output_count > 1 ? slice : x, 1U << axis);
    }
    return node->outputs[0];
}

static graph_value *lower_split(tflite_node *node)
{
    graph_value *x = tflite_input(node, 1);
    int axis = graph_find_axis(node->graph, tflite_constant_integer(node, 0), tflite_rank(node, x));
    int64_t length = x->shape.dims[axis];

    if (node->output_count && length > 0 && (uint64_t)length % node->output_count)
        return TFLITE_INVALID(node, "%lld elements do not make %zu equal parts", (long long)length,
                              node->output_count);
    return graph_split(node->graph, x, axis, NULL, node->outputs, node->output_count);
}

/* One size may be -1, for the rest. */
static graph_value *lower_split_by_sizes(tflite_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = tflite_input(node, 0);
    graph_value *sizes = tflite_integers(node, 1);
    int32_t axis = tflite_constant_integer(node, 2);
    graph_value *sum = graph_reduce(graph, OP_REDUCE_SUM, sizes, NULL, true);
    graph_value *rest = graph_binary(graph, OP_SUBTRACT, graph_size(graph, x, axis),
                                     graph_with_number(graph, OP_ADD, sum, 1));

    sizes = GRAPH_ADD(graph, OP_WHERE, NULL, graph_with_number(graph, OP_EQUAL, sizes, -1), rest,
                      sizes);
    return graph_split(graph, x, axis, sizes, node->outputs, node->output_count);
}

static graph_value *lower_transpose(tflite_node *node)
{
    int32_t order[INGOT_MAX_RANK] = {0};
    size_t count = tflite_constant_list(node, 1, order, COUNT_OF(order));
    graph_value *x = tflite_input(node, 0);

    tflite_rank(node, x);
    return graph_permute(node->graph, x, order, count);
}

static graph_value *lower_reverse(tflite_node *node)
{
    int32_t axes[INGOT_MAX_RANK] = {0};
    size_t count = tflite_constant_list(node, 1, axes, COUNT_OF(axes));
    graph_value *x = tflite_input(node, 0);

    return graph_reverse_axes(node->graph, x,
                              graph_axis_set(node->graph, axes, count, tflite_rank(node, x)));
}

static graph_value *lower_reverse_sequence(tflite_node *node)
{
    graph_value *x = tflite_input(node, 0);

    return graph_reverse_sequences(node->graph, x, tflite_integers(node, 1),
                                   fb_int32(node->options, TFL_REVERSE_BATCH_AXIS, 0),
                                   fb_int32(node->options, TFL_REVERSE_TIME_AXIS, 0));
}

static graph_value *lower_pad(tflite_node *node)
{
    graph_value *x = tflite_input(node, 0);
    graph_value *value = tflite_optional(node, 2);
    int32_t zero = tflite_zero_point(tflite_output_tensor(node, 0));

    if (!value && zero)
        value = graph_number(node->graph, x->type, zero);
    return graph_add_margins(node->graph, x, tflite_integers(node, 1), PAD_CONSTANT, value);
}

/* A symmetric margin repeats the edge, which no mode of the runtime's padding does. */
static graph_value *mirror_with_edges(model_graph *graph, graph_value *x, int axis,
                                      graph_value *pair)
{
    graph_value *before = graph_slice(graph, pair, 0, 0, 1);
    graph_value *after = graph_slice(graph, pair, 0, 1, 2);

    if (graph_holds(graph_binary(graph, OP_MAXIMUM, before, after), 0))
        return x;

    graph_value *tail = graph_binary(graph, OP_SUBTRACT, graph_size(graph, x, axis), after);
    before = graph_reverse(graph, graph_slice_between(graph, x, axis, NULL, before), axis);
    after = graph_reverse(graph, graph_slice_between(graph, x, axis, tail, NULL), axis);
    return GRAPH_CONCAT(graph, axis, before, x, after);
}

static graph_value *lower_mirror_pad(tflite_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = tflite_input(node, 0);
    graph_value *pairs = tflite_integers(node, 1);
    int rank = tflite_rank(node, x);
    uint8_t mode = fb_byte(node->options, TFL_ONLY_OPTION);

    if (mode > TFL_MIRROR_SYMMETRIC)
        return TFLITE_UNSUPPORTED(node, "mode %d is neither REFLECT nor SYMMETRIC", mode);
    if (mode == TFL_MIRROR_REFLECT)
        return graph_add_margins(graph, x, pairs, PAD_REFLECT, NULL);
    pairs = graph_reshape(graph, pairs, GRAPH_INTEGERS(graph, 2 * (int64_t)rank));
    for (int64_t axis = 0; axis < rank; axis++)
        x = mirror_with_edges(graph, x, (int)axis,
                              graph_slice(graph, pairs, 0, 2 * axis, 2 * axis + 2));
    return x;
}

static graph_value *lower_tile(tflite_node *node)
{
    graph_value *x = tflite_input(node, 0);

    return graph_tile(node->graph, x, tflite_integers(node, 1));
}

static graph_value *lower_broadcast(tflite_node *node)
{
    graph_value *x = tflite_input(node, 0);

    return graph_binary(node->graph, OP_EXPAND, x, tflite_integers(node, 1));
}

static graph_value *lower_fill(tflite_node *node)
{
    graph_value *sizes = tflite_integers(node, 0);

    return graph_binary(node->graph, OP_EXPAND, tflite_input(node, 1), sizes);
}

static graph_value *lower_zeros_like(tflite_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = tflite_input(node, 0);

    return graph_fill(graph, x->type, 0, graph_unary(graph, OP_SHAPE, x));
}

const tflite_lowering tflite_movement_lowerings[] = {
    {BUILTIN_CONCATENATION, lower_concatenation, OP_NONE, OPERANDS_MOVED},
    {BUILTIN_PACK, lower_pack, OP_NONE, OPERANDS_MOVED},
    {BUILTIN_UNPACK, lower_unpack, OP_NONE, OPERANDS_MOVED},
    {BUILTIN_SPLIT, lower_split, OP_NONE, OPERANDS_MOVED},
    {BUILTIN_SPLIT_V, lower_split_by_sizes, OP_NONE, OPERANDS_MOVED},
    {BUILTIN_TRANSPOSE, lower_transpose, OP_NONE, OPERANDS_MOVED},
    {BUILTIN_REVERSE_V2, lower_reverse, OP_NONE, OPERANDS_MOVED},
    {BUILTIN_REVERSE_SEQUENCE, lower_reverse_sequence, OP_NONE, OPERANDS_MOVED},
    {BUILTIN_PAD, lower_pad, OP_NONE, OPERANDS_MOVED},
    {BUILTIN_PADV2, lower_pad, OP_NONE, OPERANDS_MOVED},
    {BUILTIN_MIRROR_PAD, lower_mirror_pad, OP_NONE, OPERANDS_MOVED},
    {BUILTIN_TILE, lower_tile, OP_NONE, OPERANDS_MOVED},
    {BUILTIN_BROADCAST_TO, lower_broadcast, OP_NONE, OPERANDS_MOVED},
    {BUILTIN_FILL, lower_fill, OP_NONE, OPERANDS_MOVED},
    {BUILTIN_ZEROS_LIKE, lower_zeros_like, OP_NONE, OPERANDS_MOVED},
    {0},
};
