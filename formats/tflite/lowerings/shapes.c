/* Operators that read or change a shape, and move no element. */
#include "formats/graph/composites/movement.h"
#include "formats/tflite/subgraph.h"

/* Old files have the sizes in the options, and write a scalar's as [0]. */
static graph_value *sizes_from_options(tflite_node *node)
{
    fb_vector list = fb_vector_of(node->options, TFL_ONLY_OPTION, sizeof(int32_t));
    int64_t sizes[INGOT_MAX_RANK] = {0};

    if (list.count > INGOT_MAX_RANK)
        return TFLITE_UNSUPPORTED(node, "rank %zu is over the limit of %d", list.count,
                                  INGOT_MAX_RANK);
    for (size_t i = 0; i < list.count; i++)
        sizes[i] = fb_signed_at(list, i);
    return graph_integers(node->graph, sizes, list.count == 1 && !sizes[0] ? 0 : list.count);
}

static graph_value *lower_reshape(tflite_node *node)
{
    graph_value *x = tflite_input(node, 0);
    const graph_value *given = tflite_optional(node, 1);
    graph_value *sizes =
        given && given->shape.rank == 1 ? tflite_integers(node, 1) : sizes_from_options(node);
    graph_value *y = graph_reshape(node->graph, x, sizes);

    node->importer->hard_codes_sizes |= !shape_is_known(&x->shape) && shape_is_known(&y->shape);
    return y;
}

static graph_value *lower_squeeze(tflite_node *node)
{
    graph_value *x = tflite_input(node, 0);
    fb_vector axes = fb_vector_of(node->options, TFL_ONLY_OPTION, sizeof(int32_t));
    int rank = tflite_rank(node, x);
    unsigned set = axes.count ? 0 : unit_axes(&x->shape);

    for (size_t i = 0; i < axes.count; i++)
        set |= 1U << graph_find_axis(node->graph, fb_signed_at(axes, i), rank);

    /* It may drop a free axis whose default size is 1. */
    graph_value *y = graph_drop_axes(node->graph, x, set);
    node->importer->hard_codes_sizes |=
        possible_unit_axes(&x->shape) & ~unit_axes(&x->shape) & (axes.count ? set : ~0U);
    return y;
}

static graph_value *lower_expand_dims(tflite_node *node)
{
    graph_value *axes = GRAPH_INTEGERS(node->graph, tflite_constant_integer(node, 1));

    return graph_binary(node->graph, OP_UNSQUEEZE, tflite_input(node, 0), axes);
}

static graph_value *lower_shape(tflite_node *node)
{
    return graph_unary(node->graph, OP_SHAPE, tflite_input(node, 0));
}

static graph_value *lower_rank(tflite_node *node)
{
    return graph_size(node->graph, lower_shape(node), 0);
}

/* The two shapes are lined up at their ends, and a size of 1 gives way. */
static graph_value *lower_broadcast_args(tflite_node *node)
{
    model_graph *graph = node->graph;
    graph_value *sizes[] = {tflite_integers(node, 0), tflite_integers(node, 1)};
    graph_value *one = graph_number(graph, INGOT_I64, 1);
    graph_value *rank = graph_binary(graph, OP_MAXIMUM, graph_sizes(graph, sizes[0], 0, 1),
                                     graph_sizes(graph, sizes[1], 0, 1));

    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        graph_value *lacking =
            graph_binary(graph, OP_SUBTRACT, rank, graph_sizes(graph, sizes[i], 0, 1));
        graph_value *amounts = GRAPH_CONCAT(graph, 0, lacking, GRAPH_INTEGERS(graph, 0));
        sizes[i] = GRAPH_ADD(graph, OP_PAD, NULL, sizes[i], amounts, one);
    }
    return GRAPH_ADD(graph, OP_WHERE, NULL, graph_binary(graph, OP_EQUAL, sizes[0], one), sizes[1],
                     sizes[0]);
}

static graph_value *lower_bitcast(tflite_node *node)
{
    cast_attributes to = {tflite_output_tensor(node, 0)->type};

    return GRAPH_ADD(node->graph, OP_BIT_CAST, &to, tflite_input(node, 0));
}

/* A sparse constant is expanded as it is read. */
static graph_value *lower_densify(tflite_node *node)
{
    return tflite_input(node, 0);
}

const tflite_lowering tflite_shape_lowerings[] = {
    {BUILTIN_SQUEEZE, lower_squeeze, OP_NONE, OPERANDS_MOVED},
    {BUILTIN_EXPAND_DIMS, lower_expand_dims, OP_NONE, OPERANDS_MOVED},
    {BUILTIN_SHAPE, lower_shape, OP_NONE, OPERANDS_MOVED},
    {BUILTIN_RANK, lower_rank, OP_NONE, OPERANDS_MOVED},
    {BUILTIN_BROADCAST_ARGS, lower_broadcast_args, OP_NONE, OPERANDS_MOVED},
    {BUILTIN_BITCAST, lower_bitcast, OP_NONE, OPERANDS_AS_GIVEN},
    {BUILTIN_DENSIFY, lower_densify, OP_NONE, OPERANDS_AS_GIVEN},
    {BUILTIN_RESHAPE, lower_reshape, OP_NONE, OPERANDS_MOVED},
    {0},
};
