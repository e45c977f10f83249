/* The axes of movement.h. */
#include "formats/graph/composites/movement.h"

int graph_find_axis(model_graph *graph, int64_t axis, int rank)
{
    if (axis >= -rank && axis < rank)
        return (int)(axis < 0 ? axis + rank : axis);
    (void)GRAPH_FAIL(graph, INGOT_BAD_MODEL, "axis %lld is out of range for rank %d",
                     (long long)axis, rank);
    return 0;
}

unsigned graph_axis_set(model_graph *graph, const int32_t *axes, size_t count, int rank)
{
    unsigned set = 0;

    for (size_t i = 0; i < count; i++)
        set |= 1U << graph_find_axis(graph, axes[i], rank);
    return set;
}

graph_value *graph_axis_list(model_graph *graph, unsigned set)
{
    int64_t axes[INGOT_MAX_RANK] = {0};
    size_t count = 0;

    for (int axis = 0; axis < INGOT_MAX_RANK; axis++)
        if (set >> axis & 1)
            axes[count++] = axis;
    return graph_integers(graph, axes, count);
}

tensor_shape sizes_of_axes(const tensor_shape *shape, unsigned set)
{
    tensor_shape chosen = {0};

    for (int axis = 0; axis < shape->rank; axis++)
        if (set >> axis & 1)
            chosen.dims[chosen.rank++] = shape->dims[axis];
    return chosen;
}

unsigned unit_axes(const tensor_shape *shape)
{
    unsigned set = 0;

    for (int axis = 0; axis < shape->rank; axis++)
        set |= (unsigned)(shape->dims[axis] == 1) << axis;
    return set;
}

unsigned possible_unit_axes(const tensor_shape *shape)
{
    unsigned set = 0;

    for (int axis = 0; axis < shape->rank; axis++)
        set |= (unsigned)dims_may_match(shape->dims[axis], 1) << axis;
    return set;
}

graph_value *graph_drop_axes(model_graph *graph, graph_value *x, unsigned set)
{
    return set ? graph_binary(graph, OP_SQUEEZE, x, graph_axis_list(graph, set)) : x;
}

graph_value *graph_reverse_axes(model_graph *graph, graph_value *x, unsigned set)
{
    for (int axis = 0; axis < INGOT_MAX_RANK; axis++)
        if (set >> axis & 1)
            x = graph_reverse(graph, x, axis);
    return x;
}

graph_value *graph_permute(model_graph *graph, graph_value *x, const int32_t *order, size_t count)
{
    transpose_attributes attributes = {.rank = x->shape.rank};

    if (count != (size_t)attributes.rank ||
        graph_axis_set(graph, order, count, attributes.rank) != (1U << count) - 1)
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "the order must name each axis of %s once",
                          describe_tensor(x->type, &x->shape).text);
    for (size_t i = 0; i < count; i++)
        attributes.order[i] = (uint8_t)graph_find_axis(graph, order[i], attributes.rank);
    return graph_transpose(graph, x, attributes);
}

transpose_attributes inverse_order(const transpose_attributes *order)
{
    transpose_attributes inverse = {.rank = order->rank};

    for (int axis = 0; axis < order->rank; axis++)
        inverse.order[order->order[axis]] = (uint8_t)axis;
    return inverse;
}
