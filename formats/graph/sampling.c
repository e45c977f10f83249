#include "formats/graph/sampling.h"

#include <math.h>

#include "formats/graph/layers.h"
#include "formats/graph/positions.h"

graph_value *graph_lattice(model_graph *graph, graph_value *sizes, int spatial_rank)
{
    graph_value *count = graph_reduce(graph, OP_REDUCE_PRODUCT, sizes, NULL, false);
    graph_value *rest = graph_append_axes(graph, graph_positions(graph, count), 1);
    graph_value *columns[MAX_SPATIAL_RANK] = {0};

    for (int axis = spatial_rank; axis--;) {
        graph_value *size = graph_slice(graph, sizes, 0, axis, axis + 1);
        graph_value *above = graph_binary(graph, OP_DIVIDE, rest, size);
        columns[axis] =
            graph_binary(graph, OP_SUBTRACT, rest, graph_binary(graph, OP_MULTIPLY, above, size));
        rest = above;
    }
    return graph_cast(
        graph, graph_add(graph, OP_CONCAT, &(axis_attributes){1}, columns, (size_t)spatial_rank),
        INGOT_F32);
}

static graph_value *in_pixels(model_graph *graph, graph_value *x, graph_value *points,
                              grid_units units)
{
    graph_value *spans = graph_cast(graph, graph_sizes(graph, x, 2, INT64_MAX), points->type);

    if (units == GRID_CENTRES)
        spans = graph_with_number(graph, OP_SUBTRACT, spans, 1);
    points = graph_with_number(graph, OP_ADD, points, 1);
    points =
        graph_binary(graph, OP_MULTIPLY, points, graph_with_number(graph, OP_DIVIDE, spans, 2));
    return units == GRID_EDGES ? graph_with_number(graph, OP_SUBTRACT, points, 0.5) : points;
}

graph_value *graph_grid_sample(model_graph *graph, graph_value *x, graph_value *grid, int rank,
                               grid_units units, sample_attributes attributes)
{
    graph_value *points = graph_reverse(graph, grid, -1);

    if (units != GRID_PIXELS)
        points = in_pixels(graph, x, points, units);
    x = GRAPH_ADD(graph, OP_SAMPLE, &attributes, graph_channels_last(graph, x, rank), points);
    return graph_channels_first(graph, x, rank);
}

graph_value *graph_affine_grid(model_graph *graph, graph_value *matrices, graph_value *sizes,
                               int spatial_rank, grid_units units)
{
    ingot_type type = matrices->type;
    graph_value *spans = graph_cast(graph, sizes, type);
    graph_value *points = graph_cast(graph, graph_lattice(graph, sizes, spatial_rank), type);

    if (units == GRID_CENTRES)
        spans = graph_clip(graph, graph_with_number(graph, OP_SUBTRACT, spans, 1), 1, INFINITY);
    else
        points = graph_with_number(graph, OP_ADD, points, 0.5);
    points =
        graph_binary(graph, OP_DIVIDE, graph_with_number(graph, OP_MULTIPLY, points, 2), spans);
    points = graph_reverse(graph, graph_with_number(graph, OP_SUBTRACT, points, 1), 1);
    points = GRAPH_ADD(graph, OP_PAD, NULL, points, GRAPH_INTEGERS(graph, 0, 0, 0, 1),
                       graph_number(graph, type, 1));
    points = GRAPH_ADD(graph, OP_MATMUL, &(matmul_attributes){true}, points, matrices);

    graph_value *batch = graph_sizes(graph, matrices, 0, 1);
    return graph_reshape(graph, points,
                         GRAPH_CONCAT(graph, 0, batch, sizes, GRAPH_INTEGERS(graph, spatial_rank)));
}
