#include "formats/graph/parts.h"

#include "formats/graph/axis_sets.h"

graph_value *graph_stack(model_graph *graph, value_list parts, int32_t axis)
{
    graph_value **slices = graph_allocate(graph, parts.count, sizeof(graph_value *));
    graph_value *axes = GRAPH_INTEGERS(graph, axis);

    if (!slices)
        return &graph->broken;
    for (size_t i = 0; i < parts.count; i++)
        slices[i] = graph_binary(graph, OP_UNSQUEEZE, parts.items[i], axes);
    return graph_add(graph, OP_CONCAT, &(axis_attributes){axis}, slices, parts.count);
}

graph_value *graph_join(model_graph *graph, value_list parts, int32_t axis)
{
    if (parts.count && parts.items[0]->shape.rank == 0)
        return graph_stack(graph, parts, axis);
    return graph_add(graph, OP_CONCAT, &(axis_attributes){axis}, parts.items, parts.count);
}

graph_value *graph_interleave(model_graph *graph, value_list parts, int32_t axis)
{
    if (!parts.count || parts.items[0]->shape.rank == 0)
        return graph_join(graph, parts, axis);

    int along = graph_find_axis(graph, axis, parts.items[0]->shape.rank);
    graph_value *x = graph_stack(graph, parts, along + 1);
    graph_value *before = graph_sizes(graph, x, 0, along);
    graph_value *length = graph_size_product(graph, x, along, along + 2);
    graph_value *after = graph_sizes(graph, x, along + 2, INT64_MAX);
    return graph_reshape(graph, x, GRAPH_CONCAT(graph, 0, before, length, after));
}

graph_value *graph_split(model_graph *graph, graph_value *x, int32_t axis, graph_value *sizes,
                         graph_value **parts, size_t count)
{
    graph_value *axes = GRAPH_INTEGERS(graph, axis);
    graph_value *start = GRAPH_INTEGERS(graph, 0);
    graph_value *length = graph_binary(graph, OP_GATHER, graph_unary(graph, OP_SHAPE, x), axes);
    graph_value *even = NULL;

    if (!count)
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "it has no outputs");
    if (sizes && sizes->shape.rank == 1 && !dims_may_match(sizes->shape.dims[0], (int64_t)count))
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "%lld sizes are given for %zu outputs",
                          (long long)sizes->shape.dims[0], count);
    if (sizes) {
        graph_value *checked = GRAPH_ADD(graph, OP_CHECK_PARTS, &(axis_attributes){axis}, x, sizes);
        if (!sizes->is_constant || !length->is_constant) /* or else adding it was the check */
            x = checked;
    } else {
        even = graph_divide_up(graph, length, GRAPH_INTEGERS(graph, (int64_t)count));
    }
    for (size_t i = 0; i < count; i++) {
        graph_value *size = sizes ? graph_slice(graph, sizes, 0, (int64_t)i, (int64_t)i + 1) : even;
        graph_value *end = graph_binary(graph, OP_ADD, start, size);
        parts[i] = GRAPH_ADD(graph, OP_SLICE, NULL, x, start, end, axes);
        start = end;
    }
    return parts[0];
}
