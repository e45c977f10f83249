/* Operators that select elements by their values. */
#include <math.h>

#include "formats/graph/composites/reductions.h"
#include "formats/graph/expressions.h"
#include "formats/onnx/node.h"

/* The result is sorted whether or not that is asked for. */
static graph_value *lower_top_k(onnx_node *node)
{
    model_graph *graph = node->graph;
    top_k_attributes attributes = {onnx_int32(node, "axis", -1), !onnx_int(node, "largest", 1)};
    graph_value *x = onnx_input(node, 0);
    graph_value *k =
        node->opset < 10 ? GRAPH_INTEGERS(graph, onnx_int(node, "k", -1)) : onnx_input(node, 1);

    return graph_top_k(graph, x, k, attributes, node->outputs, node->output_count);
}

static graph_value *lower_nonzero(onnx_node *node)
{
    graph_value *flags = graph_cast(node->graph, onnx_input(node, 0), INGOT_BOOL);

    return graph_unary(node->graph, OP_NONZERO, flags);
}

/* Input 0, which is flattened if no axis is given. */
static graph_value *input_along_axis(onnx_node *node)
{
    graph_value *x = onnx_input(node, 0);

    return onnx_has(node, "axis") ? x : graph_as_vector(node->graph, x);
}

static graph_value *lower_compress(onnx_node *node)
{
    model_graph *graph = node->graph;
    axis_attributes attributes = {onnx_int32(node, "axis", 0)};
    graph_value *indices = graph_unary(graph, OP_NONZERO, onnx_input(node, 1));

    indices = graph_binary(graph, OP_SQUEEZE, indices, GRAPH_INTEGERS(graph, 0));
    return GRAPH_ADD(graph, OP_GATHER, &attributes, input_along_axis(node), indices);
}

/* For each slice along an axis, the number of its group of equal ones, in ascending order. */
static graph_value *group_slices(onnx_node *node, graph_value *x, int axis)
{
    model_graph *graph = node->graph;
    graph_value *keys = graph_sort_keys(graph, x);

    if (axis) {
        int rank = onnx_rank(node, x);
        keys = graph_move_axis(graph, keys, rank, axis < 0 ? axis + rank : axis, 0);
    }
    return graph_unary(graph, OP_RANK_ROWS, graph_flatten(graph, keys, 1));
}

/* Combines the values of each group's members, beginning with `initial`. */
static graph_value *combine_groups(model_graph *graph, op_code combine, graph_value *groups,
                                   graph_value *values, double initial)
{
    graph_value *ends = graph_with_number(graph, OP_ADD, groups, 1);
    graph_value *count =
        graph_clip(graph, graph_reduce(graph, OP_REDUCE_MAX, ends, NULL, true), 0, INFINITY);
    graph_value *totals = graph_fill(graph, INGOT_I64, initial, count);

    return GRAPH_ADD(graph, OP_SCATTER_ELEMENTS, &(scatter_attributes){.combine = combine}, totals,
                     groups, values);
}

static graph_value *ascending_order(model_graph *graph, graph_value *x)
{
    return graph_best_places(graph, x, NULL, (top_k_attributes){.takes_least = true});
}

static graph_value *lower_unique(onnx_node *node)
{
    model_graph *graph = node->graph;
    axis_attributes along = {onnx_int32(node, "axis", 0)};
    graph_value *x = input_along_axis(node);
    graph_value *groups = group_slices(node, x, along.axis);
    graph_value *length = graph_unary(graph, OP_SHAPE, groups);
    graph_value *firsts =
        combine_groups(graph, OP_MINIMUM, groups, graph_positions(graph, length), INFINITY);

    if (!onnx_int(node, "sorted", 1)) {
        graph_value *order = ascending_order(graph, firsts);
        firsts = graph_binary(graph, OP_GATHER, firsts, order);
        groups = graph_binary(graph, OP_GATHER, ascending_order(graph, order), groups);
    }

    graph_value *ones = graph_fill(graph, INGOT_I64, 1, length);
    graph_value *others[] = {firsts, groups, combine_groups(graph, OP_ADD, groups, ones, 0)};
    for (size_t i = 1; i < node->output_count && i <= COUNT_OF(others); i++)
        node->outputs[i] = others[i - 1];
    return GRAPH_ADD(graph, OP_GATHER, &along, x, firsts);
}

static graph_value *input_or_zero(onnx_node *node, size_t index, ingot_type type)
{
    graph_value *x = onnx_optional(node, index);

    return x ? x : graph_number(node->graph, type, 0);
}

static graph_value *lower_non_max_suppression(onnx_node *node)
{
    model_graph *graph = node->graph;
    select_boxes_attributes attributes = {onnx_flag(node, "center_point_box", false)};
    graph_value *boxes = onnx_input(node, 0);
    graph_value *most = input_or_zero(node, 2, INGOT_I64);
    graph_value *overlap = input_or_zero(node, 3, INGOT_F32);
    graph_value *lists = GRAPH_ADD(graph, OP_SELECT_BOXES, &attributes, boxes, onnx_input(node, 1),
                                   most, overlap, onnx_optional(node, 4));
    graph_value *is_box = graph_binary(graph, OP_LESS, graph_number(graph, INGOT_I64, -1), lists);
    graph_value *places = graph_nonzero_places(graph, is_box);
    graph_value *kept =
        graph_append_axes(graph, graph_binary(graph, OP_GATHER_SLICES, lists, places), 1);

    return GRAPH_CONCAT(graph, 1, graph_slice(graph, places, 1, 0, 2), kept);
}

const onnx_lowering onnx_selection_lowerings[] = {
    {"Compress", lower_compress, OP_NONE, UNPACKED},
    {"NonMaxSuppression", lower_non_max_suppression, OP_NONE, AS_GIVEN},
    {"NonZero", lower_nonzero, OP_NONE, AS_GIVEN},
    {"TopK", lower_top_k, OP_NONE, AS_GIVEN},
    {"Unique", lower_unique, OP_NONE, AS_GIVEN},
    {NULL, NULL, OP_NONE, AS_GIVEN},
};
