/* Suppressing boxes, and cropping to them. */
#include <math.h>

#include "formats/graph/composites/images.h"
#include "formats/graph/composites/indexing.h"
#include "formats/graph/composites/layers.h"
#include "formats/graph/composites/movement.h"
#include "formats/graph/expressions.h"

/* ---- Non-maximum suppression ----------------------------------------------------------------- */

/* Lists [batch, classes, count] to one list for each batch, in the order of `best`. */
static graph_value *merge_lists(model_graph *graph, graph_value *lists, graph_value *best)
{
    graph_value *none = graph_number(graph, INGOT_I64, -1);
    graph_value *all = graph_flatten(graph, lists, 1);
    graph_value *scores = GRAPH_ADD(graph, OP_GATHER_ELEMENTS, &(axis_attributes){1}, best, all);

    scores = GRAPH_ADD(graph, OP_WHERE, NULL, graph_binary(graph, OP_EQUAL, all, none),
                       graph_number(graph, INGOT_F32, -INFINITY), scores);

    graph_value *order = GRAPH_ADD(graph, OP_TOP_K, &(top_k_attributes){.axis = 1}, scores,
                                   graph_sizes(graph, lists, 2, 3));
    return GRAPH_ADD(graph, OP_GATHER_ELEMENTS, &(axis_attributes){1}, all, order);
}

graph_value *graph_choose_boxes(model_graph *graph, const box_choice *choice)
{
    graph_value *second = GRAPH_INTEGERS(graph, 1);
    graph_value *never = graph_number(graph, INGOT_F32, -INFINITY);
    graph_value *best =
        graph_reduce(graph, OP_REDUCE_MAX, choice->scores, GRAPH_INTEGERS(graph, 2), false);
    graph_value *rows = graph_binary(graph, OP_UNSQUEEZE, best, second);
    graph_value *competes = graph_binary(graph, OP_LESS_EQUAL, choice->least_score, rows);

    if (choice->is_per_class) {
        graph_value *own =
            GRAPH_ADD(graph, OP_ARG_MAX, &(arg_attributes){.axis = 2}, choice->scores);
        graph_value *classes =
            graph_append_axes(graph, graph_positions_along(graph, choice->scores, 2), 1);
        competes = graph_binary(
            graph, OP_AND, competes,
            graph_binary(graph, OP_EQUAL, graph_binary(graph, OP_UNSQUEEZE, own, second), classes));
    }

    graph_value *lists =
        GRAPH_ADD(graph, OP_SELECT_BOXES, &(select_boxes_attributes){true}, choice->boxes,
                  GRAPH_ADD(graph, OP_WHERE, NULL, competes, rows, never), choice->most,
                  choice->overlap_limit, never);
    return choice->is_per_class ? merge_lists(graph, lists, best)
                                : graph_binary(graph, OP_SQUEEZE, lists, second);
}

static graph_value *keep_at_least_one(model_graph *graph, graph_value *lists, graph_value *scores)
{
    graph_value *first = graph_slice(graph, lists, 1, 0, 1);
    graph_value *best = graph_reduce(graph, OP_REDUCE_MAX, scores, GRAPH_INTEGERS(graph, 2), false);
    graph_value *winner = GRAPH_ADD(graph, OP_TOP_K, &(top_k_attributes){.axis = 1}, best,
                                    graph_size(graph, first, 1));

    first = GRAPH_ADD(graph, OP_WHERE, NULL, graph_with_number(graph, OP_LESS, first, 0), winner,
                      first);
    return GRAPH_CONCAT(graph, 1, first, graph_slice(graph, lists, 1, 1, INT64_MAX));
}

/* An index of -1 finds a row of zeros. */
static graph_value *listed_rows(model_graph *graph, graph_value *x, graph_value *lists)
{
    x = graph_add_margins(graph, x, GRAPH_INTEGERS(graph, 0, 1, 0, 0), PAD_CONSTANT, NULL);
    return graph_gather_in_batches(graph, x, lists, 1, 1);
}

void graph_keep_boxes(model_graph *graph, const box_choice *choice,
                      graph_value *results[KEPT_RESULT_COUNT])
{
    graph_value *none = graph_number(graph, INGOT_I64, -1);
    graph_value *lists =
        keep_at_least_one(graph, graph_choose_boxes(graph, choice), choice->scores);
    graph_value *is_box = graph_cast(graph, graph_binary(graph, OP_LESS, none, lists), INGOT_I64);
    graph_value *lacking =
        graph_binary(graph, OP_SUBTRACT, choice->most, graph_sizes(graph, lists, 1, 2));
    graph_value *margin = GRAPH_CONCAT(graph, 0, GRAPH_INTEGERS(graph, 0), lacking);

    lists = graph_add_margins(graph, lists, margin, PAD_CONSTANT, none);
    results[KEPT_BOXES] = listed_rows(graph, choice->boxes, lists);
    results[KEPT_SCORES] = listed_rows(graph, choice->scores, lists);
    results[KEPT_INDICES] = lists;
    results[KEPT_COUNTS] =
        graph_reduce(graph, OP_REDUCE_SUM, is_box, GRAPH_INTEGERS(graph, 1), false);
}

/* ---- Cropping -------------------------------------------------------------------------------- */

/* The batch is sampled as a third spatial axis, so no image is copied for a box. Coordinates
 * broadcast to [boxes, images, height, width, 1]. */

/* In pixels. Rounding must not push a point on the edge out of the image. */
#define EDGE_SLACK 1e-3

/* The distances of `count` points from the start of a box whose last pixel is at `extent`. */
static graph_value *spaced_points(model_graph *graph, point_spacing spacing, graph_value *extent,
                                  graph_value *indices, double count)
{
    bool is_centred = spacing == SPACING_BINS || spacing == SPACING_HALF_PIXEL ||
                      (spacing == SPACING_CORNERS_CENTRED && count == 1);
    graph_value *length = extent;

    if (spacing == SPACING_BINS)
        length = graph_clip(graph, extent, 1, INFINITY);
    else if (spacing == SPACING_ASYMMETRIC || spacing == SPACING_HALF_PIXEL)
        length = graph_with_number(graph, OP_ADD, extent, 1);
    else
        count = fmax(count - 1, 1);
    if (is_centred)
        indices = graph_with_number(graph, OP_ADD, indices, 0.5);

    graph_value *points = graph_binary(graph, OP_MULTIPLY,
                                       graph_with_number(graph, OP_DIVIDE, indices, count), length);
    if (spacing == SPACING_HALF_PIXEL)
        points = graph_clip(graph, graph_with_number(graph, OP_SUBTRACT, points, 0.5), 0, INFINITY);
    return graph_binary(graph, OP_MINIMUM, points, extent);
}

/* The coordinates along the height, axis 0, or the width, of an image that ends at `last`. */
static graph_value *box_points(model_graph *graph, graph_value *boxes, const crop_method *method,
                               int axis, graph_value *last)
{
    int column = method->is_width_first ? 1 - axis : axis;
    graph_value *indices =
        graph_positions(graph, graph_number(graph, INGOT_F32, method->sizes[axis]));

    if (method->is_normalized)
        boxes = graph_binary(graph, OP_MULTIPLY, boxes, last);

    graph_value *start = graph_slice(graph, boxes, -1, column, column + 1);
    graph_value *extent = graph_slice(graph, boxes, -1, column + 2, column + 3);
    if (method->is_centred)
        start =
            graph_binary(graph, OP_SUBTRACT, start, graph_with_number(graph, OP_DIVIDE, extent, 2));
    else
        extent = graph_binary(graph, OP_SUBTRACT, extent, start);

    graph_value *distances =
        spaced_points(graph, method->spacing, graph_unary(graph, OP_ABS, extent),
                      graph_append_axes(graph, indices, 2 - axis), method->sizes[axis]);
    return GRAPH_ADD(graph, OP_WHERE, NULL, graph_with_number(graph, OP_LESS, extent, 0),
                     graph_binary(graph, OP_SUBTRACT, start, distances),
                     graph_binary(graph, OP_ADD, start, distances));
}

/* Makes a coordinate number `place` of three, with zeros for the others. */
static graph_value *as_coordinate(model_graph *graph, graph_value *x, int place)
{
    return GRAPH_ADD(graph, OP_PAD, NULL, x, GRAPH_INTEGERS(graph, place, 2 - place), NULL,
                     GRAPH_INTEGERS(graph, -1));
}

static graph_value *sample_boxes(model_graph *graph, graph_value *x, graph_value *images,
                                 graph_value *boxes, const crop_method *method)
{
    graph_value *points = as_coordinate(graph, images, 0);
    graph_value *is_inside = graph_number(graph, INGOT_BOOL, true);

    for (int axis = 0; axis < 2; axis++) {
        graph_value *size = graph_cast(graph, graph_size(graph, x, 2 + axis), INGOT_F32);
        graph_value *last = graph_with_number(graph, OP_SUBTRACT, size, 1);
        graph_value *wanted = box_points(graph, boxes, method, axis, last);
        graph_value *nearest =
            graph_binary(graph, OP_MINIMUM, graph_clip(graph, wanted, 0, INFINITY), last);
        graph_value *gap =
            graph_unary(graph, OP_ABS, graph_binary(graph, OP_SUBTRACT, wanted, nearest));

        is_inside = graph_binary(graph, OP_AND, is_inside,
                                 graph_with_number(graph, OP_LESS, gap, EDGE_SLACK));
        points = graph_binary(graph, OP_ADD, points, as_coordinate(graph, nearest, 1 + axis));
    }
    x = graph_with_rank(graph, graph_channels_last(graph, x, 4), 5);
    x = GRAPH_ADD(graph, OP_SAMPLE, &(sample_attributes){.filter = FILTER_LINEAR}, x,
                  graph_with_rank(graph, points, 6));
    x = GRAPH_ADD(graph, OP_WHERE, NULL, is_inside, graph_with_rank(graph, x, 5),
                  graph_number(graph, INGOT_F32, method->fill));
    return graph_move_axis(graph, x, 5, 4, 2);
}

graph_value *graph_crop_resize(model_graph *graph, graph_value *x, graph_value *boxes,
                               const crop_method *method)
{
    int64_t columns = boxes->shape.rank == 2 ? boxes->shape.dims[1] : 0;

    if (columns != 4 && columns != 5)
        return GRAPH_FAIL(graph, INGOT_UNSUPPORTED,
                          "a box must be known to have 4 or 5 numbers, got %s",
                          describe_tensor(boxes->type, &boxes->shape).text);
    if (method->sizes[0] < 1 || method->sizes[1] < 1)
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "a new size is not positive");
    boxes = graph_binary(graph, OP_UNSQUEEZE, boxes, graph_axes(graph, 1, 4));

    graph_value *images = columns == 5
                              ? graph_slice(graph, boxes, -1, 0, 1)
                              : graph_append_axes(graph, graph_positions_along(graph, x, 0), 3);
    boxes = graph_slice(graph, boxes, -1, columns - 4, INT64_MAX);
    return sample_boxes(graph, x, graph_cast(graph, images, INGOT_F32),
                        graph_with_number(graph, OP_MULTIPLY, boxes, method->scale), method);
}
