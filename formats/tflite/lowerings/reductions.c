/* Reductions, running sums and searches along axes. */
#include "formats/graph/composites/reductions.h"
#include "formats/graph/composites/movement.h"
#include "formats/tflite/importer.h"

/* TFLite lets an axis be listed twice. */
static graph_value *distinct_axes(tflite_node *node, const graph_value *x)
{
    int32_t listed[2 * INGOT_MAX_RANK] = {0};
    size_t count = tflite_constant_list(node, 1, listed, COUNT_OF(listed));
    int rank = tflite_rank(node, x);
    unsigned set = rank ? graph_axis_set(node->graph, listed, count, rank) : 0;

    return graph_axis_list(node->graph, set);
}

static graph_value *lower_reduction(tflite_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = tflite_input(node, 0);
    graph_value *axes = tflite_integers(node, 1);
    graph_value *numbers = x->type == INGOT_BOOL ? graph_cast(graph, x, INGOT_F32) : x;

    axes = axes->is_constant ? distinct_axes(node, x) : graph_as_vector(graph, axes);
    numbers =
        graph_reduce(graph, node->code, numbers, axes, fb_byte(node->options, TFL_ONLY_OPTION));
    return graph_cast(graph, numbers, x->type);
}

static graph_value *lower_arg_extreme(tflite_node *node)
{
    arg_attributes attributes = {.axis = tflite_constant_integer(node, 1)};

    return GRAPH_ADD(node->graph, node->code, &attributes,
                     graph_sort_keys(node->graph, tflite_input(node, 0)));
}

static graph_value *lower_top_k(tflite_node *node)
{
    graph_value *x = tflite_input(node, 0);

    return graph_top_k(node->graph, x, tflite_integers(node, 1), (top_k_attributes){.axis = -1},
                       node->outputs, node->output_count);
}

static graph_value *lower_cumsum(tflite_node *node)
{
    cumulate_attributes attributes = {
        .is_exclusive = fb_byte(node->options, TFL_CUMSUM_IS_EXCLUSIVE) != 0,
        .is_reversed = fb_byte(node->options, TFL_CUMSUM_IS_REVERSED) != 0};
    graph_value *x = tflite_input(node, 0);

    return GRAPH_ADD(node->graph, OP_CUMULATE, &attributes, x, tflite_integers(node, 1));
}

const tflite_lowering tflite_reduction_lowerings[] = {
    {BUILTIN_SUM, lower_reduction, OP_REDUCE_SUM, OPERANDS_WIDENED},
    {BUILTIN_MEAN, lower_reduction, OP_REDUCE_MEAN, OPERANDS_WIDENED},
    {BUILTIN_REDUCE_PROD, lower_reduction, OP_REDUCE_PRODUCT, OPERANDS_WIDENED},
    {BUILTIN_REDUCE_MIN, lower_reduction, OP_REDUCE_MIN, OPERANDS_WIDENED},
    {BUILTIN_REDUCE_MAX, lower_reduction, OP_REDUCE_MAX, OPERANDS_WIDENED},
    {BUILTIN_REDUCE_ALL, lower_reduction, OP_REDUCE_PRODUCT, OPERANDS_WIDENED},
    {BUILTIN_REDUCE_ANY, lower_reduction, OP_REDUCE_SUM, OPERANDS_WIDENED},
    {BUILTIN_CUMSUM, lower_cumsum, OP_NONE, OPERANDS_WIDENED},
    {BUILTIN_ARG_MIN, lower_arg_extreme, OP_ARG_MIN, OPERANDS_MOVED},
    {BUILTIN_ARG_MAX, lower_arg_extreme, OP_ARG_MAX, OPERANDS_MOVED},
    {BUILTIN_TOPK_V2, lower_top_k, OP_NONE, OPERANDS_MOVED},
    {0},
};
