/* Operators that repeat, rearrange, mask or accumulate elements by their positions. */
#include "formats/graph/composites/indexing.h"
#include "formats/graph/composites/movement.h"
#include "formats/graph/expressions.h"
#include "formats/onnx/node.h"

static void expect_input_rank(onnx_node *node, const graph_value *x, int rank)
{
    if (onnx_rank(node, x) != rank)
        (void)ONNX_INVALID(node, "expected rank %d, got %s", rank,
                           describe_tensor(x->type, &x->shape).text);
}

static graph_value *lower_tile(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = onnx_input(node, 0);
    graph_value *rank = GRAPH_INTEGERS(graph, onnx_rank(node, x));

    return graph_tile(graph, x, graph_reshape(graph, onnx_input(node, 1), rank));
}

static graph_value *lower_trilu(onnx_node *node)
{
    graph_value *k = onnx_optional(node, 1);

    return graph_triangle(node->graph, onnx_input(node, 0), k ? k : GRAPH_INTEGERS(node->graph, 0),
                          onnx_int(node, "upper", 1) != 0);
}

static graph_value *lower_eye_like(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = onnx_input(node, 0);
    ingot_type type = onnx_type(node, "dtype", x->type);

    expect_input_rank(node, x, 2);

    graph_value *diagonal =
        graph_diagonal_columns(graph, x, GRAPH_INTEGERS(graph, onnx_int(node, "k", 0)));
    graph_value *columns = graph_positions_along(graph, x, -1);
    return graph_cast(graph, graph_binary(graph, OP_EQUAL, diagonal, columns), type);
}

static pixel_block block_of(onnx_node *node, bool is_inner)
{
    int32_t side = onnx_int32(node, "blocksize", 0);

    expect_input_rank(node, onnx_input(node, 0), 4);
    if (side < 1)
        (void)ONNX_INVALID(node, "blocksize must be positive");
    return (pixel_block){side, side, .axis = 1, .is_inner = is_inner};
}

static graph_value *lower_depth_to_space(onnx_node *node)
{
    static const char *const modes[] = {"DCR", "CRD", NULL};
    pixel_block block = block_of(node, onnx_choice(node, "mode", modes) != 0);

    return graph_blocks_to_space(node->graph, onnx_input(node, 0), block);
}

static graph_value *lower_space_to_depth(onnx_node *node)
{
    pixel_block block = block_of(node, false);

    return graph_space_to_blocks(node->graph, onnx_input(node, 0), block);
}

/* Negative amounts crop. Division truncates, so the odd element is at the end either way. */
static graph_value *lower_center_crop_pad(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = onnx_input(node, 0);
    graph_value *axes = onnx_list(node, "axes", SIZE_MAX);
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

static graph_value *lower_cast_cumulate(onnx_node *node)
{
    cumulate_attributes attributes = {node->code == OP_MULTIPLY,
                                      onnx_int(node, "exclusive", 0) != 0,
                                      onnx_int(node, "reverse", 0) != 0};

    return GRAPH_ADD(node->graph, OP_CUMULATE, &attributes, onnx_input(node, 0),
                     graph_widen(node->graph, onnx_input(node, 1)));
}

static graph_value *lower_cumulate(onnx_node *node)
{
    ingot_type type = onnx_input(node, 0)->type;
    bool needs_cast = type != INGOT_I32 && type != INGOT_U32;

    onnx_lower(node, &(onnx_lowering){NULL, lower_cast_cumulate, node->code,
                                      needs_cast ? WIDENED : AS_GIVEN});
    return node->outputs[0];
}

const onnx_lowering onnx_arrangement_lowerings[] = {
    {"CenterCropPad", lower_center_crop_pad, OP_NONE, UNPACKED},
    {"CumProd", lower_cumulate, OP_MULTIPLY, AS_GIVEN},
    {"CumSum", lower_cumulate, OP_ADD, AS_GIVEN},
    {"DepthToSpace", lower_depth_to_space, OP_NONE, UNPACKED},
    {"EyeLike", lower_eye_like, OP_NONE, AS_GIVEN},
    {"SpaceToDepth", lower_space_to_depth, OP_NONE, UNPACKED},
    {"Tile", lower_tile, OP_NONE, UNPACKED},
    {"Trilu", lower_trilu, OP_NONE, UNPACKED},
    {NULL, NULL, OP_NONE, AS_GIVEN},
};
