#include "formats/graph/resize.h"

#include <math.h>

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
