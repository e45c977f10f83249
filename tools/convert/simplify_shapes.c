/* Exporters compute a reshape's sizes from the input's, node by node. Nearly always a constant says
 * the same: 0 for a size that stays where it is, and -1 for one other. */
#include "tools/convert/passes.h"

/* False if no constant can say it. */
static bool find_constant_sizes(const tensor_shape *from, const tensor_shape *to, int64_t *sizes)
{
    int free_axes = 0;
    int copied_axes = 0;

    for (int axis = 0; axis < to->rank; axis++) {
        int64_t dim = to->dims[axis];
        if (dim == 0)
            return false;
        if (dim > 0) {
            sizes[axis] = dim;
        } else if (axis < from->rank && dim == from->dims[axis]) {
            sizes[axis] = 0;
            copied_axes++;
        } else {
            sizes[axis] = -1;
            free_axes++;
        }
    }
    /* A copied size may turn out to be 0, and then nothing determines the free one. */
    return free_axes == 0 || (free_axes == 1 && copied_axes == 0);
}

graph_value *simplify_shapes(model_graph *graph, graph_node *node)
{
    const tensor_shape *shape = &node->outputs->shape;
    int64_t sizes[INGOT_MAX_RANK];

    if (node->code != OP_RESHAPE && node->code != OP_EXPAND)
        return NULL;

    graph_value *x = node->inputs[0];
    if (shapes_equal(&x->shape, shape))
        return x;
    if (node->code != OP_RESHAPE || node->inputs[1]->is_constant || shape->rank == RANK_UNKNOWN ||
        !find_constant_sizes(&x->shape, shape, sizes))
        return NULL;
    return graph_binary(graph, OP_RESHAPE, x, graph_integers(graph, sizes, (size_t)shape->rank));
}
