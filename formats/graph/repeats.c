#include "formats/graph/repeats.h"

#include "formats/graph/positions.h"

static graph_value *tile_axis(model_graph *graph, graph_value *x, int rank, int axis,
                              graph_value *times)
{
    graph_value *before = graph_sizes(graph, x, 0, axis);
    graph_value *size = graph_binary(graph, OP_MULTIPLY, graph_size(graph, x, axis), times);
    graph_value *sizes =
        GRAPH_CONCAT(graph, 0, before, size, graph_sizes(graph, x, axis + 1, rank));
    graph_value *ones = graph_fill(graph, INGOT_I64, 1, GRAPH_INTEGERS(graph, rank - axis));

    x = graph_binary(graph, OP_UNSQUEEZE, x, GRAPH_INTEGERS(graph, axis));
    x = graph_binary(graph, OP_EXPAND, x, GRAPH_CONCAT(graph, 0, times, ones));
    return graph_reshape(graph, x, sizes);
}

/* Inner axes go first, so that the largest copies are of the longest runs. */
graph_value *graph_tile(model_graph *graph, graph_value *x, graph_value *repeats)
{
    int rank = x->shape.rank;
    int64_t count = repeats->shape.dims[0] < 0 ? rank : repeats->shape.dims[0];

    if (repeats->shape.rank != 1 || count > rank)
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "%s cannot be the repeats of rank %d",
                          describe_tensor(repeats->type, &repeats->shape).text, rank);
    repeats = graph_reshape(graph, repeats, GRAPH_INTEGERS(graph, count));
    for (int axis = rank - 1; count-- > 0; axis--) {
        graph_value *times = graph_slice(graph, repeats, 0, count, count + 1);

        if (!graph_holds(times, 1))
            x = tile_axis(graph, x, rank, axis, times);
    }
    return x;
}

graph_value *graph_sliding_windows(model_graph *graph, graph_value *x, int32_t axis, int32_t size,
                                   int32_t stride)
{
    if (size < 1 || stride < 1)
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "a window's size and step must be positive");

    graph_value *end = graph_with_number(graph, OP_SUBTRACT, graph_size(graph, x, axis), size - 1);
    graph_value *starts = GRAPH_ADD(graph, OP_RANGE, NULL, GRAPH_INTEGERS(graph, 0), end,
                                    GRAPH_INTEGERS(graph, stride));
    graph_value *offsets = graph_positions(graph, GRAPH_INTEGERS(graph, size));
    graph_value *places = graph_binary(graph, OP_ADD, graph_append_axes(graph, starts, 1), offsets);
    return GRAPH_ADD(graph, OP_GATHER, &(axis_attributes){axis}, x, places);
}
