/* Operators that repeat, rearrange, mask or accumulate elements by their positions. */
#include "formats/graph/positions.h"
#include "formats/onnx/node.h"
#include "formats/onnx/tensor.h"

static void expect_input_rank(onnx_node *node, const graph_value *x, int rank)
{
    if (onnx_rank(node, x) != rank)
        (void)ONNX_INVALID(node, "expected rank %d, got %s", rank,
                           describe_tensor(x->type, &x->shape).text);
}

static graph_value *tile_axis(model_graph *graph, graph_value *x, int rank, int axis,
                              graph_value *times)
{
    graph_value *before = graph_sizes(graph, x, 0, axis);
    graph_value *size = graph_binary(graph, OP_MULTIPLY, graph_size(graph, x, axis), times);
    graph_value *sizes =
        GRAPH_CONCAT(graph, 0, before, size, graph_sizes(graph, x, axis + 1, rank));
    graph_value *ones = graph_binary(graph, OP_EXPAND, graph_number(graph, INGOT_I64, 1),
                                     GRAPH_INTEGERS(graph, rank - axis));

    x = graph_binary(graph, OP_UNSQUEEZE, x, GRAPH_INTEGERS(graph, axis));
    x = graph_binary(graph, OP_EXPAND, x, GRAPH_CONCAT(graph, 0, times, ones));
    return graph_reshape(graph, x, sizes);
}

/* Inner axes go first, so that the largest copies are of the longest runs. */
static graph_value *lower_tile(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = onnx_input(node, 0);
    int rank = onnx_rank(node, x);
    graph_value *repeats = graph_reshape(graph, onnx_input(node, 1), GRAPH_INTEGERS(graph, rank));

    for (int axis = rank; axis--;) {
        graph_value *times = graph_slice(graph, repeats, 0, axis, axis + 1);
        double number = 0;
        if (!graph_is_number(times, &number) || number != 1)
            x = tile_axis(graph, x, rank, axis, times);
    }
    return x;
}

/* For the last two axes of x: the column of diagonal k in each row. */
static graph_value *diagonal_columns(model_graph *graph, graph_value *x, graph_value *k)
{
    const double far = 0x1p60; /* past any matrix, and short of an overflow */
    graph_value *rows = graph_positions_along(graph, x, -2);

    k = graph_clip(graph, graph_reshape(graph, k, graph_integers(graph, NULL, 0)), -far, far);
    return graph_binary(graph, OP_ADD, graph_append_axes(graph, rows, 1), k);
}

static graph_value *lower_trilu(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = onnx_input(node, 0);
    graph_value *k = onnx_optional(node, 1);
    graph_value *diagonal = diagonal_columns(graph, x, k ? k : GRAPH_INTEGERS(graph, 0));
    graph_value *columns = graph_positions_along(graph, x, -1);
    graph_value *is_kept = onnx_int(node, "upper", 1)
                               ? graph_binary(graph, OP_LESS_EQUAL, diagonal, columns)
                               : graph_binary(graph, OP_LESS_EQUAL, columns, diagonal);

    return GRAPH_ADD(graph, OP_WHERE, NULL, is_kept, x, graph_number(graph, x->type, 0));
}

static graph_value *lower_eye_like(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = onnx_input(node, 0);
    ingot_type type = onnx_has(node, "dtype")
                          ? onnx_element_type(graph, (uint64_t)onnx_int(node, "dtype", 0))
                          : x->type;

    expect_input_rank(node, x, 2);

    graph_value *diagonal =
        diagonal_columns(graph, x, GRAPH_INTEGERS(graph, onnx_int(node, "k", 0)));
    graph_value *columns = graph_positions_along(graph, x, -1);
    return graph_cast(graph, graph_binary(graph, OP_EQUAL, diagonal, columns), type);
}

/* The sizes of an NCHW image, and of a block's side, each as a vector of length 1. */
typedef struct {
    graph_value *batch;
    graph_value *channels;
    graph_value *height;
    graph_value *width;
    graph_value *side;
    graph_value *area;
} block_sizes;

static block_sizes block_sizes_of(onnx_node *node, graph_value *x)
{
    model_graph *graph = node->graph;
    int64_t side = onnx_int32(node, "blocksize", 0);
    block_sizes sizes;

    expect_input_rank(node, x, 4);
    if (side < 1)
        (void)ONNX_INVALID(node, "blocksize must be positive");
    sizes.batch = graph_sizes(graph, x, 0, 1);
    sizes.channels = graph_sizes(graph, x, 1, 2);
    sizes.height = graph_sizes(graph, x, 2, 3);
    sizes.width = graph_sizes(graph, x, 3, 4);
    sizes.side = GRAPH_INTEGERS(graph, side);
    sizes.area = GRAPH_INTEGERS(graph, side * side);
    return sizes;
}

static graph_value *lower_depth_to_space(onnx_node *node)
{
    static const char *const modes[] = {"DCR", "CRD", NULL};
    static const transpose_attributes orders[] = {{{0, 3, 4, 1, 5, 2}, 6}, {{0, 1, 4, 2, 5, 3}, 6}};
    model_graph *graph = node->graph;
    graph_value *x = onnx_input(node, 0);
    uint32_t mode = onnx_choice(node, "mode", modes);
    block_sizes in = block_sizes_of(node, x);
    graph_value *channels = graph_binary(graph, OP_DIVIDE, in.channels, in.area);
    graph_value *height = graph_binary(graph, OP_MULTIPLY, in.height, in.side);
    graph_value *width = graph_binary(graph, OP_MULTIPLY, in.width, in.side);
    graph_value *depth = mode ? GRAPH_CONCAT(graph, 0, channels, in.side, in.side)
                              : GRAPH_CONCAT(graph, 0, in.side, in.side, channels);

    x = graph_reshape(graph, x, GRAPH_CONCAT(graph, 0, in.batch, depth, in.height, in.width));
    x = graph_transpose(graph, x, orders[mode]);
    return graph_reshape(graph, x, GRAPH_CONCAT(graph, 0, in.batch, channels, height, width));
}

static graph_value *lower_space_to_depth(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = onnx_input(node, 0);
    block_sizes in = block_sizes_of(node, x);
    graph_value *channels = graph_binary(graph, OP_MULTIPLY, in.channels, in.area);
    graph_value *height = graph_binary(graph, OP_DIVIDE, in.height, in.side);
    graph_value *width = graph_binary(graph, OP_DIVIDE, in.width, in.side);

    x = graph_reshape(
        graph, x, GRAPH_CONCAT(graph, 0, in.batch, in.channels, height, in.side, width, in.side));
    x = graph_transpose(graph, x, (transpose_attributes){{0, 3, 5, 1, 2, 4}, 6});
    return graph_reshape(graph, x, GRAPH_CONCAT(graph, 0, in.batch, channels, height, width));
}

/* Negative amounts crop. Division truncates, so the odd element is at the end either way. */
static graph_value *lower_center_crop_pad(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = onnx_input(node, 0);
    graph_value *axes = onnx_list(node, "axes", 2);
    graph_value *sizes = graph_unary(graph, OP_SHAPE, x);

    if (axes)
        sizes = graph_binary(graph, OP_GATHER, sizes, axes);

    graph_value *wanted = graph_widen(graph, onnx_input(node, 1));
    wanted = graph_reshape(graph, wanted, graph_unary(graph, OP_SHAPE, sizes)); /* no broadcast */

    graph_value *growth = graph_binary(graph, OP_SUBTRACT, wanted, sizes);
    graph_value *before = graph_with_number(graph, OP_DIVIDE, growth, 2);
    graph_value *after = graph_binary(graph, OP_SUBTRACT, growth, before);
    return GRAPH_ADD(graph, OP_PAD, NULL, x, GRAPH_CONCAT(graph, 0, before, after), NULL, axes);
}

static graph_value *lower_cumulate(onnx_node *node)
{
    cumulate_attributes attributes = {node->code == OP_MULTIPLY,
                                      onnx_int(node, "exclusive", 0) != 0,
                                      onnx_int(node, "reverse", 0) != 0};

    return graph_add(node->graph, OP_CUMULATE, &attributes, node->inputs, node->input_count);
}

const onnx_lowering onnx_arrangement_lowerings[] = {
    {"CenterCropPad", lower_center_crop_pad, OP_NONE, UNPACKED},
    {"CumProd", lower_cumulate, OP_MULTIPLY, WIDENED},
    {"CumSum", lower_cumulate, OP_ADD, WIDENED},
    {"DepthToSpace", lower_depth_to_space, OP_NONE, UNPACKED},
    {"EyeLike", lower_eye_like, OP_NONE, AS_GIVEN},
    {"SpaceToDepth", lower_space_to_depth, OP_NONE, UNPACKED},
    {"Tile", lower_tile, OP_NONE, UNPACKED},
    {"Trilu", lower_trilu, OP_NONE, UNPACKED},
    {NULL, NULL, OP_NONE, AS_GIVEN},
};
