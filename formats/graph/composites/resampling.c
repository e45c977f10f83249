/* Resizing and grid sampling. */
#include <math.h>

#include "formats/graph/composites/images.h"
#include "formats/graph/composites/layers.h"
#include "formats/graph/expressions.h"

graph_value *graph_axis_size(model_graph *graph, graph_value *x, int32_t axis)
{
    graph_value *sizes = graph_unary(graph, OP_SHAPE, x);

    return graph_binary(graph, OP_GATHER, sizes, GRAPH_INTEGERS(graph, axis));
}

graph_value *graph_scaled_size(model_graph *graph, graph_value *size, graph_value *scale,
                               graph_value **length)
{
    double number = 0;

    *length = NULL;
    scale = graph_cast(graph, scale, INGOT_F64);
    if (graph_is_number(scale, &number) && !(number > 0))
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "a scale is not positive");
    if (number >= 1 && number <= INT16_MAX && number == floor(number))
        return graph_with_number(graph, OP_MULTIPLY, size, number);
    *length = graph_binary(graph, OP_MULTIPLY, graph_cast(graph, size, INGOT_F64), scale);
    /* By way of f32, so that 10 times 0.7 is 7. */
    return graph_cast(graph, graph_cast(graph, *length, INGOT_F32), INGOT_I64);
}

static bool is_same_size(const graph_value *a, const graph_value *b)
{
    const int64_t *first = a->data;
    const int64_t *second = b->data;

    return first && second && b->shape.rank == 1 && *first == *second && *first != DIM_UNKNOWN;
}

graph_value *graph_resize_axis(model_graph *graph, graph_value *x,
                               const resize_attributes *attributes, graph_value *size,
                               graph_value *length, graph_value *crop)
{
    if (!length && !crop && is_same_size(graph_axis_size(graph, x, attributes->axis), size))
        return x;
    return GRAPH_ADD(graph, OP_RESIZE, attributes, x, size, length, crop);
}

/* The crop that reaches from the middle of the first of so many bins to that of the last. */
static graph_value *bin_centres(model_graph *graph, graph_value *count)
{
    graph_value *first = graph_binary(graph, OP_DIVIDE, graph_number(graph, INGOT_F64, 0.5),
                                      graph_cast(graph, count, INGOT_F64));
    graph_value *last = graph_binary(graph, OP_SUBTRACT, graph_number(graph, INGOT_F64, 1), first);

    return GRAPH_CONCAT(graph, 0, first, last);
}

graph_value *graph_resize(model_graph *graph, graph_value *x, resize_method method,
                          graph_value *const *sizes, int count)
{
    static const uint32_t mappings[] = {[SPACING_ASYMMETRIC] = MAPPING_ASYMMETRIC,
                                        [SPACING_CORNERS] = MAPPING_CORNERS,
                                        [SPACING_CORNERS_CENTRED] = MAPPING_CROP,
                                        [SPACING_BINS] = MAPPING_CROP,
                                        [SPACING_HALF_PIXEL] = MAPPING_HALF_PIXEL};
    resize_attributes attributes = {.axis = x->shape.rank,
                                    .filter = method.filter,
                                    .mapping = mappings[method.spacing],
                                    .nearest = method.nearest};

    if (x->shape.rank < count)
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "cannot resize %d axes of %s", count,
                          describe_tensor(x->type, &x->shape).text);
    /* The last axes have the shortest slices, so they go first, while the image is small. */
    for (int i = count; i--;) {
        graph_value *crop = method.spacing == SPACING_BINS ? bin_centres(graph, sizes[i]) : NULL;
        double number = 0;

        if (graph_is_number(sizes[i], &number) && number < 1)
            return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "a new size is not positive");
        attributes.axis--;
        x = graph_resize_axis(graph, x, &attributes, sizes[i], NULL, crop);
    }
    return x;
}

graph_value *graph_rescale(model_graph *graph, graph_value *x, resize_method method,
                           const double *scales, int count)
{
    graph_value *sizes[INGOT_MAX_RANK] = {0};
    graph_value *unrounded = NULL;

    for (int i = 0; i < count; i++)
        sizes[i] = graph_scaled_size(graph, graph_axis_size(graph, x, i - count),
                                     graph_number(graph, INGOT_F64, scales[i]), &unrounded);
    return graph_resize(graph, x, method, sizes, count);
}

/* ---- Grid sampling --------------------------------------------------------------------------- */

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
