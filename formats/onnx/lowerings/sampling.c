/* Operators that read images between their pixels. */
#include "formats/graph/composites/images.h"
#include "formats/graph/composites/layers.h"
#include "formats/onnx/node.h"

static grid_units units_of(onnx_node *node)
{
    return onnx_flag(node, "align_corners", false) ? GRID_CENTRES : GRID_EDGES;
}

static graph_value *lower_grid_sample(onnx_node *node)
{
    static const uint32_t filters[] = {FILTER_LINEAR, FILTER_LINEAR, FILTER_NEAREST, FILTER_CUBIC,
                                       FILTER_CUBIC};
    static const char *const modes[] = {"linear", "bilinear", "nearest", "cubic", "bicubic", NULL};
    static const char *const borders[BORDER_COUNT] = {[BORDER_ZEROS] = "zeros",
                                                      [BORDER_REPEAT] = "border",
                                                      [BORDER_MIRROR_CENTRE] = "reflection"};
    graph_value *x = onnx_input(node, 0);
    graph_value *grid = onnx_input(node, 1);
    int rank = onnx_spatial_rank(node, x->shape.rank < 0 ? grid : x) + 2;
    grid_units units = units_of(node);
    sample_attributes attributes = {filters[onnx_choice(node, "mode", modes)],
                                    onnx_choice(node, "padding_mode", borders)};

    if (attributes.border == BORDER_MIRROR_CENTRE && units == GRID_EDGES)
        attributes.border = BORDER_MIRROR_EDGE;

    /* Whole pixels are only moved, so 64-bit integers keep all their bits. */
    bool is_moved =
        attributes.filter == FILTER_NEAREST && (x->type == INGOT_I64 || x->type == INGOT_U64);
    graph_value *y = onnx_as_real(node, x, is_moved ? INGOT_I64 : onnx_real_type(x->type));
    grid = onnx_as_real(node, grid, y->type == INGOT_F64 ? INGOT_F64 : onnx_real_type(grid->type));
    return graph_narrow(node->graph,
                        graph_grid_sample(node->graph, y, grid, rank, units, attributes), x->type);
}

static graph_value *lower_affine_grid(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *theta = onnx_input(node, 0);
    graph_value *shape = onnx_input(node, 1);
    int64_t rank = shape->shape.rank == 1 ? shape->shape.dims[0] : DIM_UNKNOWN;

    if (rank != 4 && rank != 5)
        return ONNX_UNSUPPORTED(node, "size must be known to have 4 or 5 entries");
    return graph_affine_grid(graph, theta, graph_slice(graph, shape, 0, 2, INT64_MAX),
                             (int)rank - 2, units_of(node));
}

static graph_value *lower_roi_align(onnx_node *node)
{
    model_graph *graph = node->graph;
    bool is_unshifted = onnx_choice(node, "coordinate_transformation_mode",
                                    (const char *[]){"half_pixel", "output_half_pixel", NULL});
    roi_align_attributes attributes = {
        .bins = {onnx_int32(node, "output_height", 1), onnx_int32(node, "output_width", 1)},
        .samples = onnx_int32(node, "sampling_ratio", 0),
        .takes_max = onnx_choice(node, "mode", (const char *[]){"avg", "max", NULL}),
        .half_pixel = !is_unshifted &&
                      (node->opset >= 16 || onnx_has(node, "coordinate_transformation_mode")),
        .scale = onnx_float(node, "spatial_scale", 1)};
    graph_value *x = graph_channels_last(graph, onnx_as_f32(node, onnx_input(node, 0)), 4);

    x = GRAPH_ADD(graph, OP_ROI_ALIGN, &attributes, x, onnx_input(node, 1), onnx_input(node, 2));
    return graph_channels_first(graph, x, 4);
}

/* Where each tap of each window lies before it is moved: [taps, windows, spatial]. */
static graph_value *regular_taps(onnx_node *node, graph_value *weights, graph_value *counts,
                                 int spatial)
{
    model_graph *graph = node->graph;
    ingot_type type = weights->type;
    window_attributes window = onnx_conv_window(node, weights, spatial);
    graph_value *strides = graph_per_axis(graph, window.strides, spatial);
    graph_value *dilations = graph_per_axis(graph, window.dilations, spatial);
    graph_value *before = graph_per_axis(graph, window.before, spatial);
    graph_value *starts = graph_cast(graph, graph_lattice(graph, counts, spatial), type);
    graph_value *taps = graph_cast(
        graph, graph_lattice(graph, graph_sizes(graph, weights, 2, INT64_MAX), spatial), type);

    starts = graph_binary(graph, OP_MULTIPLY, starts, graph_cast(graph, strides, type));
    taps = graph_binary(graph, OP_MULTIPLY, taps, graph_cast(graph, dilations, type));
    taps = graph_binary(graph, OP_SUBTRACT, taps, graph_cast(graph, before, type));
    taps = graph_binary(graph, OP_UNSQUEEZE, taps, GRAPH_INTEGERS(graph, 1));
    return graph_binary(graph, OP_ADD, taps, starts);
}

/* [batch, channels, rest...] to [batch * groups, channels of a group, rest...] */
static graph_value *groups_into_batch(model_graph *graph, graph_value *x, int32_t groups)
{
    graph_value *batch = graph_with_number(graph, OP_MULTIPLY, graph_sizes(graph, x, 0, 1), groups);
    graph_value *channels =
        graph_with_number(graph, OP_DIVIDE, graph_sizes(graph, x, 1, 2), groups);

    return graph_reshape(
        graph, x, GRAPH_CONCAT(graph, 0, batch, channels, graph_sizes(graph, x, 2, INT64_MAX)));
}

/* Samples every tap of every window, which leaves a pointwise convolution. */
static graph_value *lower_deform_conv(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = onnx_input(node, 0);
    graph_value *weights = onnx_input(node, 1);
    graph_value *offsets = onnx_input(node, 2);
    graph_value *mask = onnx_optional(node, 4);
    int spatial = onnx_spatial_rank(node, weights->shape.rank < 0 ? x : weights);
    int32_t offset_groups = onnx_int32(node, "offset_group", 1);

    if (offset_groups < 1)
        return ONNX_INVALID(node, "offset_group is not positive");

    graph_value *images = groups_into_batch(graph, x, offset_groups);
    graph_value *counts = graph_sizes(graph, offsets, 2, INT64_MAX);
    graph_value *windows = graph_size_product(graph, offsets, 2, INT64_MAX);
    graph_value *taps = graph_size_product(graph, weights, 2, INT64_MAX);
    graph_value *front = GRAPH_CONCAT(graph, 0, graph_sizes(graph, images, 0, 1), taps);
    graph_value *one = GRAPH_INTEGERS(graph, 1);
    graph_value *points = graph_reshape(
        graph, offsets, GRAPH_CONCAT(graph, 0, front, GRAPH_INTEGERS(graph, spatial), windows));
    graph_value *regular = regular_taps(node, weights, counts, spatial);
    points = graph_binary(graph, OP_ADD, graph_move_axis(graph, points, 4, 2, 3), regular);

    graph_value *y = GRAPH_ADD(graph, OP_SAMPLE, &(sample_attributes){.filter = FILTER_LINEAR},
                               graph_channels_last(graph, images, spatial + 2), points);
    if (mask)
        y = graph_binary(graph, OP_MULTIPLY, y,
                         graph_reshape(graph, mask, GRAPH_CONCAT(graph, 0, front, windows, one)));

    graph_value *depth = graph_binary(graph, OP_MULTIPLY, graph_sizes(graph, x, 1, 2), taps);
    y = graph_reshape(graph, graph_channels_first(graph, y, 4),
                      GRAPH_CONCAT(graph, 0, graph_sizes(graph, x, 0, 1), depth, counts));
    weights = graph_binary(graph, OP_UNSQUEEZE, graph_flatten(graph, weights, 1),
                           graph_axes(graph, 2, spatial + 2));
    return graph_conv(graph, y, weights, onnx_optional(node, 3), onnx_int(node, "group", 1),
                      &(window_attributes){.strides = {1, 1, 1}, .dilations = {1, 1, 1}});
}

const onnx_lowering onnx_sampling_lowerings[] = {
    {"AffineGrid", lower_affine_grid, OP_NONE, WIDENED},
    {"DeformConv", lower_deform_conv, OP_NONE, AS_FLOATS},
    {"GridSample", lower_grid_sample, OP_NONE, AS_GIVEN},
    {"RoiAlign", lower_roi_align, OP_NONE, AS_FLOATS},
    {NULL, NULL, OP_NONE, AS_GIVEN},
};
