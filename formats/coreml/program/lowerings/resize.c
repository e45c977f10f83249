/* Operations that resize images, or read them between their pixels. */
#include "formats/coreml/program/operation.h"
#include "formats/graph/composites/images.h"
#include "formats/graph/expressions.h"

enum { BOX_WIDTH_FIRST = 1, BOX_CENTRED = 2 };
enum { COORDINATES_PIXELS, COORDINATES_SIGNED, COORDINATES_UNSIGNED };

/* As in TensorFlow with half_pixel_centers, from which coremltools makes these operations. */
static const resize_method nearest_by_centres = {FILTER_NEAREST, SPACING_HALF_PIXEL,
                                                 NEAREST_HALF_UP};

static point_spacing read_spacing(mil_operation *op)
{
    static const char *const names[] = {[SPACING_ASYMMETRIC] = "DEFAULT",
                                        [SPACING_CORNERS] = "STRICT_ALIGN_CORNERS",
                                        [SPACING_CORNERS_CENTRED] = "ALIGN_CORNERS",
                                        [SPACING_BINS] = "OFFSET_CORNERS",
                                        [SPACING_HALF_PIXEL] = "UNALIGN_CORNERS",
                                        NULL};

    return (point_spacing)mil_choice(op, "sampling_mode", names);
}

static graph_value *by_factors(mil_operation *op, resize_method method)
{
    double height = mil_real(op, "scale_factor_height", 1);
    double width = mil_real(op, "scale_factor_width", 1);

    return graph_rescale(op->graph, mil_input(op, "x"), method, (double[]){height, width}, 2);
}

static graph_value *lower_upsample_nearest(mil_operation *op)
{
    return by_factors(op, (resize_method){FILTER_NEAREST, SPACING_ASYMMETRIC, NEAREST_DOWN});
}

static graph_value *lower_upsample_bilinear(mil_operation *op)
{
    resize_method method = {.filter = FILTER_LINEAR, .spacing = SPACING_ASYMMETRIC};

    if (mil_flag(op, "align_corners", true))
        method.spacing = SPACING_CORNERS;
    else if (mil_flag(op, "half_pixel_centers", true))
        method.spacing = SPACING_HALF_PIXEL;
    return by_factors(op, method);
}

static graph_value *to_target(mil_operation *op, resize_method method)
{
    graph_value *height = GRAPH_INTEGERS(op->graph, mil_int(op, "target_size_height", 1));
    graph_value *width = GRAPH_INTEGERS(op->graph, mil_int(op, "target_size_width", 1));

    return graph_resize(op->graph, mil_input(op, "x"), method, (graph_value *[]){height, width}, 2);
}

static graph_value *lower_resize_nearest(mil_operation *op)
{
    return to_target(op, nearest_by_centres);
}

static graph_value *lower_resize_bilinear(mil_operation *op)
{
    return to_target(op, (resize_method){.filter = FILTER_LINEAR, .spacing = read_spacing(op)});
}

/* The entry of `shape` for an axis, counted from the last. A zero keeps the size. */
static graph_value *wanted_size(model_graph *graph, graph_value *x, graph_value *shape, int axis)
{
    graph_value *size = graph_binary(graph, OP_GATHER, shape, GRAPH_INTEGERS(graph, axis));
    graph_value *old = graph_axis_size(graph, x, axis);
    double number = 0;

    if (graph_is_number(size, &number))
        return number == 0 ? old : size;
    return GRAPH_ADD(graph, OP_WHERE, NULL, graph_with_number(graph, OP_EQUAL, size, 0), old, size);
}

static graph_value *lower_resize(mil_operation *op)
{
    model_graph *graph = op->graph;
    graph_value *x = mil_input(op, "x");
    graph_value *shape = mil_input_as(op, "shape", INGOT_I64);
    int32_t count = mil_int(op, "resized_dims", 0);
    resize_method method = {FILTER_LINEAR, read_spacing(op), NEAREST_HALF_UP};
    graph_value *sizes[INGOT_MAX_RANK] = {0};

    if (count < 0 || count > x->shape.rank)
        return MIL_INVALID(op, "\"resized_dims\" is out of range");
    for (int i = 0; i < count; i++)
        sizes[i] = wanted_size(graph, x, shape, i - count);
    if (mil_choice(op, "interpolation_mode",
                   (const char *[]){"LINEAR", "NEAREST_NEIGHBOR", NULL})) {
        method.filter = FILTER_NEAREST;
        return graph_resize(graph, x,
                            method.spacing == SPACING_ASYMMETRIC ? nearest_by_centres : method,
                            sizes, count);
    }

    graph_value *y = graph_resize(graph, graph_cast(graph, x, INGOT_F32), method, sizes, count);
    return x->type == INGOT_F32 ? y : graph_unary(graph, OP_ROUND, y);
}

static crop_method read_crop_method(mil_operation *op)
{
    static const char *const forms[] = {"CORNERS_HEIGHT_FIRST", "CORNERS_WIDTH_FIRST",
                                        "CENTER_SIZE_HEIGHT_FIRST", "CENTER_SIZE_WIDTH_FIRST",
                                        NULL};
    uint32_t form = mil_choice(op, "box_coordinate_mode", forms);

    return (crop_method){.sizes = {mil_int(op, "target_height", 1), mil_int(op, "target_width", 1)},
                         .spacing = read_spacing(op),
                         .is_width_first = form & BOX_WIDTH_FIRST,
                         .is_centred = form & BOX_CENTRED,
                         .is_normalized = mil_flag(op, "normalized_coordinates", false),
                         .scale = mil_real(op, "spatial_scale", 1),
                         .fill = mil_real(op, "pad_value", 0)};
}

/* The boxes of iOS 17, each behind the number of its image. */
static graph_value *numbered_boxes(mil_operation *op)
{
    model_graph *graph = op->graph;
    graph_value *boxes =
        graph_reshape(graph, mil_input_as(op, "boxes", INGOT_F32), GRAPH_INTEGERS(graph, -1, 4));
    graph_value *images = mil_optional(op, "box_indices");

    images = graph_cast(graph, images ? images : graph_positions_along(graph, boxes, 0), INGOT_F32);
    return GRAPH_CONCAT(graph, 1, graph_append_axes(graph, images, 1), boxes);
}

static graph_value *lower_crop_resize(mil_operation *op)
{
    model_graph *graph = op->graph;
    graph_value *x = mil_input(op, "x");
    graph_value *regions = mil_optional_as(op, "roi", INGOT_F32);
    crop_method method = read_crop_method(op);
    graph_value *boxes =
        regions ? graph_binary(graph, OP_SQUEEZE, regions, GRAPH_INTEGERS(graph, 1, 3, 4))
                : numbered_boxes(op);
    graph_value *y = graph_crop_resize(graph, x, boxes, &method);

    return regions ? y : graph_binary(graph, OP_SQUEEZE, y, GRAPH_INTEGERS(graph, 1));
}

static grid_units normalized_units(mil_operation *op)
{
    return mil_flag(op, "align_corners", true) ? GRID_CENTRES : GRID_EDGES;
}

static graph_value *sample_at(mil_operation *op, graph_value *grid)
{
    static const char *const borders[] = {[BORDER_ZEROS] = "constant",
                                          [BORDER_REPEAT] = "border",
                                          [BORDER_MIRROR_CENTRE] = "reflection",
                                          [BORDER_MIRROR_EDGE] = "symmetric",
                                          NULL};
    static const char *const coordinates[] = {"unnormalized", "normalized_minus_one_to_one",
                                              "normalized_zero_to_one", NULL};
    model_graph *graph = op->graph;
    graph_value *x = mil_input(op, "x");
    bool is_nearest =
        mil_choice(op, "sampling_mode", (const char *[]){"bilinear", "nearest", NULL});
    sample_attributes attributes = {is_nearest ? FILTER_NEAREST : FILTER_LINEAR,
                                    mil_choice(op, "padding_mode", borders)};
    uint32_t measure = mil_choice(op, "coordinates_mode", coordinates);
    grid_units units = measure == COORDINATES_PIXELS ? GRID_PIXELS : normalized_units(op);
    double fill = attributes.border == BORDER_ZEROS ? mil_real(op, "padding_value", 0) : 0;

    if (measure == COORDINATES_UNSIGNED)
        grid = graph_with_number(graph, OP_SUBTRACT, graph_with_number(graph, OP_MULTIPLY, grid, 2),
                                 1);
    if (fill == 0)
        return graph_grid_sample(graph, x, grid, 4, units, attributes);
    /* A point's weights sum to 1, so shifting all values turns the zeros into the fill. */
    x = graph_with_number(graph, OP_SUBTRACT, x, fill);
    return graph_with_number(graph, OP_ADD, graph_grid_sample(graph, x, grid, 4, units, attributes),
                             fill);
}

static graph_value *lower_resample(mil_operation *op)
{
    return sample_at(op, mil_input_as(op, "coordinates", INGOT_F32));
}

/* One matrix may serve the whole batch. */
static graph_value *lower_affine(mil_operation *op)
{
    model_graph *graph = op->graph;
    int32_t height = mil_int(op, "output_height", 0);
    int32_t width = mil_int(op, "output_width", 0);
    graph_value *batch = graph_sizes(graph, mil_input(op, "x"), 0, 1);
    graph_value *matrices = graph_reshape(graph, mil_input_as(op, "transform_matrix", INGOT_F32),
                                          GRAPH_INTEGERS(graph, -1, 2, 3));

    if (height < 1 || width < 1)
        return MIL_INVALID(op, "its output's sizes must be positive");
    matrices = graph_binary(graph, OP_EXPAND, matrices,
                            GRAPH_CONCAT(graph, 0, batch, GRAPH_INTEGERS(graph, 2, 3)));
    return sample_at(op, graph_affine_grid(graph, matrices, GRAPH_INTEGERS(graph, height, width), 2,
                                           normalized_units(op)));
}

const mil_lowering resize_operations[] = {
    {"affine", lower_affine, OP_NONE},
    {"crop_resize", lower_crop_resize, OP_NONE},
    {"resample", lower_resample, OP_NONE},
    {"resize", lower_resize, OP_NONE},
    {"resize_bilinear", lower_resize_bilinear, OP_NONE},
    {"resize_nearest_neighbor", lower_resize_nearest, OP_NONE},
    {"upsample_bilinear", lower_upsample_bilinear, OP_NONE},
    {"upsample_nearest_neighbor", lower_upsample_nearest, OP_NONE},
    {NULL, NULL, OP_NONE},
};
