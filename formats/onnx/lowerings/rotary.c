/* Rotary position embedding, as the standard and ONNX Runtime have it. */
#include "formats/graph/composites/attention.h"
#include "formats/onnx/node.h"

/* The tables are [batch, tokens, angles], or give that when indexed by `positions`. */
static graph_value *embed_rotary(onnx_node *node, size_t first_table, graph_value *positions)
{
    model_graph *graph = node->graph;
    graph_value *x = onnx_input(node, 0);
    int rank = onnx_rank(node, x);
    int64_t heads = onnx_int(node, "num_heads", 0);
    int32_t width = onnx_int32(node, "rotary_embedding_dim", 0);
    graph_value *tables[2];

    if ((rank != 3 && rank != 4) || width < 0)
        return ONNX_INVALID(node, "cannot rotate %d features of %s", (int)width,
                            describe_tensor(x->type, &x->shape).text);
    for (size_t i = 0; i < 2; i++) {
        graph_value *table = onnx_input(node, first_table + i);
        table = positions ? graph_binary(graph, OP_GATHER, table, positions) : table;
        tables[i] =
            graph_binary(graph, OP_UNSQUEEZE, table, GRAPH_INTEGERS(graph, rank == 4 ? -3 : -2));
    }
    if (rank == 3 && !heads && !width) { /* the tables tell the size of a head */
        graph_value *size =
            graph_with_number(graph, OP_MULTIPLY, graph_sizes(graph, tables[0], -1, INT64_MAX), 2);
        graph_value *count = graph_binary(graph, OP_DIVIDE, graph_sizes(graph, x, 2, 3), size);
        x = graph_reshape(graph, x,
                          GRAPH_CONCAT(graph, 0, graph_sizes(graph, x, 0, 2), count, size));
    } else if (rank == 3) {
        x = graph_split_features(graph, x, heads);
    }

    graph_rotation rotation = {tables[0], tables[1],
                               width ? GRAPH_INTEGERS(graph, width) : graph_sizes(graph, x, 3, 4),
                               onnx_flag(node, "interleaved", false)};
    x = graph_rotate(graph, x, &rotation);
    return rank == 3 ? graph_join_features(graph, x) : x;
}

static graph_value *lower_rotary(onnx_node *node)
{
    return embed_rotary(node, 1, onnx_optional(node, 3));
}

static graph_value *lower_microsoft_rotary(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *positions = onnx_input(node, 1);

    if (onnx_int(node, "is_packed_batching", 0))
        return ONNX_UNSUPPORTED(node, "is_packed_batching is not supported");
    if (onnx_float(node, "scale", 1) != 1)
        return ONNX_UNSUPPORTED(node, "a scale other than 1 is not supported");
    if (onnx_rank(node, positions) < 2) { /* that of the first token */
        graph_value *first = graph_reshape(graph, positions, GRAPH_INTEGERS(graph, 1, 1));
        positions = graph_binary(graph, OP_ADD, first,
                                 graph_positions_along(graph, onnx_input(node, 0), -2));
    }
    return embed_rotary(node, 2, positions);
}

const onnx_lowering onnx_rotary_lowerings[] = {
    {"RotaryEmbedding", lower_rotary, OP_NONE, WIDENED},
    {"com.microsoft.RotaryEmbedding", lower_microsoft_rotary, OP_NONE, WIDENED},
    {NULL, NULL, OP_NONE, AS_GIVEN},
};
