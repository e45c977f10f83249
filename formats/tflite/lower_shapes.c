/* Operators that read or change a shape, and move no element. */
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

const tflite_lowering tflite_shape_lowerings[] = {
    {BUILTIN_RESHAPE, lower_reshape, OP_NONE, OPERANDS_MOVED},
    {0},
};
