/* Changing the height and width of images: by moving blocks of pixels, or by resizing. */
#include "formats/graph/composites/images.h"
#include "formats/graph/composites/movement.h"
#include "formats/tflite/importer.h"

/* An image is seen as [batch, rows of blocks, block's rows, columns of blocks, block's columns,
 * channels]. A transpose takes the block's two axes to the batch or the channels, or back. */
typedef struct {
    int32_t sides[2];
    bool is_in_batch;
} block_plan;

enum { IMAGE_RANK = 4 };

static const transpose_attributes block_to_batch = {{2, 4, 0, 1, 3, 5}, 6};
static const transpose_attributes block_from_batch = {{2, 3, 0, 4, 1, 5}, 6};
static const transpose_attributes block_and_channels = {{0, 1, 3, 2, 4, 5}, 6};

static graph_value *axis_scaled(model_graph *graph, graph_value *x, int axis, op_code code,
                                double factor)
{
    return graph_with_number(graph, code, graph_axis_size(graph, x, axis), factor);
}

/* The sizes of x, with those of its plane scaled by `on_plane`, and that of the axis that holds the
 * blocks the other way. */
static void moved_sizes(model_graph *graph, graph_value *x, block_plan plan, op_code on_plane,
                        graph_value *sizes[IMAGE_RANK])
{
    op_code on_holder = on_plane == OP_DIVIDE ? OP_MULTIPLY : OP_DIVIDE;
    double area = (double)plan.sides[0] * plan.sides[1];

    if (plan.sides[0] < 1 || plan.sides[1] < 1)
        (void)GRAPH_FAIL(graph, INGOT_BAD_MODEL, "the block's size must be positive");
    sizes[0] = axis_scaled(graph, x, 0, on_holder, plan.is_in_batch ? area : 1);
    sizes[1] = axis_scaled(graph, x, 1, on_plane, plan.sides[0]);
    sizes[2] = axis_scaled(graph, x, 2, on_plane, plan.sides[1]);
    sizes[3] = axis_scaled(graph, x, 3, on_holder, plan.is_in_batch ? 1 : area);
}

static graph_value *gather_blocks(model_graph *graph, graph_value *x, block_plan plan)
{
    graph_value *sizes[IMAGE_RANK];

    moved_sizes(graph, x, plan, OP_DIVIDE, sizes);

    graph_value *split = GRAPH_CONCAT(
        graph, 0, graph_sizes(graph, x, 0, 1), sizes[1], GRAPH_INTEGERS(graph, plan.sides[0]),
        sizes[2], GRAPH_INTEGERS(graph, plan.sides[1]), graph_sizes(graph, x, 3, 4));
    x = graph_transpose(graph, graph_reshape(graph, x, split),
                        plan.is_in_batch ? block_to_batch : block_and_channels);
    return graph_reshape(graph, x, graph_add(graph, OP_CONCAT, NULL, sizes, IMAGE_RANK));
}

static graph_value *spread_blocks(model_graph *graph, graph_value *x, block_plan plan)
{
    graph_value *sizes[IMAGE_RANK];

    moved_sizes(graph, x, plan, OP_MULTIPLY, sizes);

    graph_value *sides = GRAPH_INTEGERS(graph, plan.sides[0], plan.sides[1]);
    graph_value *plane = graph_sizes(graph, x, 1, 3);
    graph_value *split = plan.is_in_batch
                             ? GRAPH_CONCAT(graph, 0, sides, sizes[0], plane, sizes[3])
                             : GRAPH_CONCAT(graph, 0, sizes[0], plane, sides, sizes[3]);
    x = graph_transpose(graph, graph_reshape(graph, x, split),
                        plan.is_in_batch ? block_from_batch : block_and_channels);
    return graph_reshape(graph, x, graph_add(graph, OP_CONCAT, NULL, sizes, IMAGE_RANK));
}

static graph_value *lower_depth_blocks(tflite_node *node)
{
    graph_value *x = tflite_input(node, 0);
    int32_t side = fb_int32(node->options, TFL_ONLY_OPTION, 0);
    bool gathers = node->source->builtin == BUILTIN_SPACE_TO_DEPTH;

    tflite_has_rank(node, "an input", x, IMAGE_RANK);
    return (gathers ? gather_blocks : spread_blocks)(node->graph, x,
                                                     (block_plan){{side, side}, false});
}

/* The input is an image, or a sequence, which is taken for one of a single column. */
static graph_value *lower_batch_blocks(tflite_node *node)
{
    model_graph *graph = node->graph;
    block_plan plan = {{1, 1}, true};
    int64_t spatial_rank = (int64_t)tflite_constant_list(node, 1, plan.sides, 2);
    graph_value *x = tflite_input(node, 0);
    graph_value *column = GRAPH_INTEGERS(graph, 2);
    graph_value *pairs =
        graph_reshape(graph, tflite_integers(node, 2), GRAPH_INTEGERS(graph, 2 * spatial_rank));
    bool gathers = node->source->builtin == BUILTIN_SPACE_TO_BATCH_ND;

    tflite_has_rank(node, "an input", x, spatial_rank == 1 ? 3 : IMAGE_RANK);
    pairs = GRAPH_CONCAT(graph, 0, pairs, GRAPH_INTEGERS(graph, 0, 0)); /* the channels' */
    if (gathers) {
        int32_t zero = tflite_zero_point(tflite_output_tensor(node, 0));
        x = graph_add_margins(graph, x, pairs, PAD_CONSTANT, graph_number(graph, x->type, zero));
    }
    x = spatial_rank == 1 ? graph_binary(graph, OP_UNSQUEEZE, x, column) : x;
    x = (gathers ? gather_blocks : spread_blocks)(graph, x, plan);
    x = spatial_rank == 1 ? graph_binary(graph, OP_SQUEEZE, x, column) : x;
    if (gathers)
        return x;
    return graph_add_margins(graph, x, graph_unary(graph, OP_NEGATE, pairs), PAD_CONSTANT, NULL);
}

static graph_value *lower_resize(tflite_node *node)
{
    model_graph *graph = node->graph;
    bool is_nearest = node->source->builtin == BUILTIN_RESIZE_NEAREST_NEIGHBOR;
    unsigned field = is_nearest ? TFL_NEAREST_ALIGNS_CORNERS : TFL_BILINEAR_ALIGNS_CORNERS;
    bool aligns_corners = fb_byte(node->options, field);
    bool is_centred = fb_byte(node->options, field + 1);
    uint32_t centred = is_nearest ? MAPPING_SHIFTED : MAPPING_HALF_PIXEL;
    resize_attributes attributes = {.filter = is_nearest ? FILTER_NEAREST : FILTER_LINEAR,
                                    .mapping = aligns_corners ? MAPPING_CORNERS
                                               : is_centred   ? centred
                                                              : MAPPING_ASYMMETRIC,
                                    .nearest = aligns_corners ? NEAREST_HALF_UP : NEAREST_DOWN,
                                    .maps_in_f32 = true};
    graph_value *x = tflite_input(node, 0);
    graph_value *sizes = graph_reshape(graph, tflite_integers(node, 1), GRAPH_INTEGERS(graph, 2));

    if (aligns_corners && is_centred)
        return TFLITE_UNSUPPORTED(node, "it cannot both align corners and centre pixels");
    tflite_has_rank(node, "an input", x, IMAGE_RANK);
    for (attributes.axis = 2; attributes.axis > 0; attributes.axis--) {
        graph_value *size = graph_slice(graph, sizes, 0, attributes.axis - 1, attributes.axis);
        x = graph_resize_axis(graph, x, &attributes, size, NULL, NULL);
    }
    return x;
}

const tflite_lowering tflite_image_lowerings[] = {
    {BUILTIN_SPACE_TO_DEPTH, lower_depth_blocks, OP_NONE, OPERANDS_MOVED},
    {BUILTIN_DEPTH_TO_SPACE, lower_depth_blocks, OP_NONE, OPERANDS_MOVED},
    {BUILTIN_SPACE_TO_BATCH_ND, lower_batch_blocks, OP_NONE, OPERANDS_MOVED},
    {BUILTIN_BATCH_TO_SPACE_ND, lower_batch_blocks, OP_NONE, OPERANDS_MOVED},
    {BUILTIN_RESIZE_NEAREST_NEIGHBOR, lower_resize, OP_NONE, OPERANDS_MOVED},
    {BUILTIN_RESIZE_BILINEAR, lower_resize, OP_NONE, OPERANDS_WIDENED},
    {0},
};
