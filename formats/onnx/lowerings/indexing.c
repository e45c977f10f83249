/* Operators that read or write elements at given indices. */
#include "formats/graph/composites/indexing.h"
#include "formats/graph/expressions.h"
#include "formats/onnx/node.h"

static graph_value *lower_gather(onnx_node *node)
{
    axis_attributes attributes = {onnx_int32(node, "axis", 0)};
    graph_value *indices = graph_widen(node->graph, onnx_input(node, 1));

    return GRAPH_ADD(node->graph, node->code, &attributes, onnx_input(node, 0), indices);
}

static graph_value *lower_gather_nd(onnx_node *node)
{
    gather_slices_attributes attributes = {onnx_int32(node, "batch_dims", 0)};
    graph_value *indices = graph_widen(node->graph, onnx_input(node, 1));

    return GRAPH_ADD(node->graph, OP_GATHER_SLICES, &attributes, onnx_input(node, 0), indices);
}

static op_code scatter_reduction(onnx_node *node)
{
    static const char *const names[] = {"none", "add", "mul", "min", "max", NULL};
    static const op_code codes[] = {OP_NONE, OP_ADD, OP_MULTIPLY, OP_MINIMUM, OP_MAXIMUM};

    return codes[onnx_choice(node, "reduction", names)];
}

static graph_value *lower_cast_scatter(onnx_node *node)
{
    scatter_attributes attributes = {onnx_int32(node, "axis", 0), scatter_reduction(node)};
    graph_value *x = onnx_input(node, 0);
    graph_value *indices = graph_widen(node->graph, onnx_input(node, 1));

    return GRAPH_ADD(node->graph, node->code, &attributes, x, indices, onnx_input(node, 2));
}

/* Which casts a scatter needs depends on its reduction. */
static graph_value *lower_scatter(onnx_node *node)
{
    op_code combine = scatter_reduction(node);
    onnx_lowering lowering = {NULL, lower_cast_scatter, node->code, UNPACKED};

    if (combine)
        lowering.casts = combine == OP_MINIMUM || combine == OP_MAXIMUM ? ORDERED : WIDENED;
    onnx_lower(node, &lowering);
    return node->outputs[0];
}

static graph_value *lower_tensor_scatter(onnx_node *node)
{
    static const char *const modes[] = {"linear", "circular", NULL};
    model_graph *graph = node->graph;
    graph_value *cache = onnx_input(node, 0);
    graph_value *update = onnx_input(node, 1);
    graph_value *starts = onnx_optional(node, 2);
    int rank = onnx_rank(node, cache);
    int64_t axis = onnx_int32(node, "axis", -2);

    axis += axis < 0 ? rank : 0;
    if (axis < 1 || axis >= rank)
        return ONNX_INVALID(node, "the axis must be one that follows the batch's");

    graph_value *places = graph_positions_along(graph, update, axis);
    places = graph_append_axes(graph, places, rank - 1 - axis);
    if (starts)
        places = graph_binary(graph, OP_ADD, places, graph_append_axes(graph, starts, rank - 1));
    if (onnx_choice(node, "mode", modes)) { /* a negative remainder counts from the end */
        graph_value *length = graph_size(graph, cache, axis);
        graph_value *turns = graph_binary(graph, OP_DIVIDE, places, length);
        places = graph_binary(graph, OP_SUBTRACT, places,
                              graph_binary(graph, OP_MULTIPLY, turns, length));
    }
    places = graph_binary(graph, OP_EXPAND, places, graph_unary(graph, OP_SHAPE, update));
    return GRAPH_ADD(graph, OP_SCATTER_ELEMENTS, &(scatter_attributes){.axis = (int32_t)axis},
                     cache, places, update);
}

static graph_value *lower_reverse_sequence(onnx_node *node)
{
    graph_value *x = onnx_input(node, 0);
    int32_t batch = onnx_int32(node, "batch_axis", 1);

    if ((batch != 0 && batch != 1) || onnx_int(node, "time_axis", 0) != 1 - batch)
        return ONNX_INVALID(node, "of batch_axis and time_axis, one must be 0 and the other 1");
    if (batch)
        (void)onnx_rank(node, x);
    return graph_reverse_sequences(node->graph, x, graph_widen(node->graph, onnx_input(node, 1)),
                                   batch, 1 - batch);
}

/* An index out of range selects nothing. Before opset 11, that is any negative one. */
static graph_value *lower_one_hot(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *indices = graph_cast(graph, onnx_input(node, 0), INGOT_I64);
    graph_value *depth = graph_cast(graph, onnx_input(node, 1), INGOT_I64);
    graph_value *values = graph_reshape(graph, onnx_input(node, 2), GRAPH_INTEGERS(graph, 2));
    one_hot_coding coding = {depth, .axis = onnx_int32(node, "axis", -1)};

    if (coding.axis >= 0)
        (void)onnx_rank(node, indices);
    if (node->opset >= 11 && onnx_input(node, 0)->type != INGOT_U64) {
        graph_value *count = graph_as_scalar(graph, depth);
        graph_value *is_negative = graph_with_number(graph, OP_LESS, indices, 0);
        indices = GRAPH_ADD(graph, OP_WHERE, NULL, is_negative,
                            graph_binary(graph, OP_ADD, indices, count), indices);
    }
    coding.off = graph_slice(graph, values, 0, 0, 1);
    coding.on = graph_slice(graph, values, 0, 1, 2);
    return graph_one_hot(graph, indices, &coding);
}

const onnx_lowering onnx_indexing_lowerings[] = {
    {"Gather", lower_gather, OP_GATHER, UNPACKED},
    {"GatherElements", lower_gather, OP_GATHER_ELEMENTS, UNPACKED},
    {"GatherND", lower_gather_nd, OP_NONE, UNPACKED},
    {"OneHot", lower_one_hot, OP_NONE, AS_GIVEN},
    {"ReverseSequence", lower_reverse_sequence, OP_NONE, UNPACKED},
    {"Scatter", lower_scatter, OP_SCATTER_ELEMENTS, AS_GIVEN},
    {"ScatterElements", lower_scatter, OP_SCATTER_ELEMENTS, AS_GIVEN},
    {"ScatterND", lower_scatter, OP_SCATTER_SLICES, AS_GIVEN},
    {"TensorScatter", lower_tensor_scatter, OP_NONE, UNPACKED},
    {NULL, NULL, OP_NONE, AS_GIVEN},
};
