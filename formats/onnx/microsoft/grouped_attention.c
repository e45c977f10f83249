/* ONNX Runtime's GroupQueryAttention. */
#include "formats/graph/composites/attention.h"
#include "formats/onnx/node.h"

/* Where the tokens lie. The KV caches may be longer than what they hold. */
typedef struct {
    graph_value *total;     /* of the longest sequence */
    graph_value *is_prompt; /* nothing is cached yet */
    graph_value *ends;      /* these two are [batch, 1, 1, 1] */
    graph_value *starts;    /* of the new tokens */
} cache_extent;

static cache_extent read_cache_extent(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *count = graph_size(graph, onnx_input(node, 0), 1);
    graph_value *last =
        graph_reshape(graph, onnx_input(node, 5), GRAPH_INTEGERS(graph, -1, 1, 1, 1));
    cache_extent extent = {.ends = graph_with_number(graph, OP_ADD, last, 1)};

    extent.total = graph_reshape(graph, onnx_input(node, 6), GRAPH_INTEGERS(graph, 1));
    extent.is_prompt = graph_binary(graph, OP_EQUAL, extent.total, count);
    extent.starts =
        GRAPH_ADD(graph, OP_WHERE, NULL, extent.is_prompt, graph_number(graph, INGOT_I64, 0),
                  graph_binary(graph, OP_SUBTRACT, extent.ends, count));
    return extent;
}

/* Each sequence's past tokens, then its new ones, then zeros: rows gathered from a pool of them. */
static graph_value *updated_cache(onnx_node *node, const cache_extent *extent, graph_value *past,
                                  graph_value *x)
{
    model_graph *graph = node->graph;
    graph_value *room = past ? graph_sizes(graph, past, 2, 3) : GRAPH_INTEGERS(graph, 0);
    graph_value *zero_row = GRAPH_ADD(graph, OP_PAD, NULL, x, GRAPH_INTEGERS(graph, 0, 1), NULL,
                                      GRAPH_INTEGERS(graph, 2));
    graph_value *pool = graph_after_past(graph, past, zero_row);
    graph_value *places =
        graph_positions(graph, graph_binary(graph, OP_MAXIMUM, room, extent->total));
    graph_value *starts = graph_reshape(graph, extent->starts, GRAPH_INTEGERS(graph, -1, 1, 1));
    graph_value *fresh = graph_binary(graph, OP_SUBTRACT, places, starts);

    fresh = graph_binary(graph, OP_MINIMUM, fresh, graph_size(graph, x, 2));

    graph_value *is_past = graph_with_number(graph, OP_LESS, fresh, 0);
    graph_value *rows =
        GRAPH_ADD(graph, OP_WHERE, NULL, is_past, places, graph_binary(graph, OP_ADD, fresh, room));
    graph_value *heads = graph_positions(graph, graph_size_product(graph, x, 0, 2));
    heads = graph_reshape(
        graph, heads,
        GRAPH_CONCAT(graph, 0, graph_sizes(graph, x, 0, 2), GRAPH_INTEGERS(graph, 1)));
    rows = graph_binary(graph, OP_ADD, rows,
                        graph_binary(graph, OP_MULTIPLY, heads, graph_size(graph, pool, 2)));
    return graph_binary(graph, OP_GATHER, graph_flatten(graph, pool, 3), rows);
}

static void rotate_new_tokens(onnx_node *node, const cache_extent *extent, graph_value **parts)
{
    model_graph *graph = node->graph;
    graph_value *given = onnx_optional(node, 9);
    graph_value *steps = graph_positions_along(graph, parts[0], 2);
    graph_value *starts = graph_reshape(graph, extent->starts, GRAPH_INTEGERS(graph, -1, 1));
    graph_value *positions = graph_binary(graph, OP_ADD, starts, steps);

    if (given) { /* a prompt counts on from the very first */
        graph_value *first = graph_slice(graph, graph_slice(graph, given, 0, 0, 1), 1, 0, 1);
        positions = GRAPH_ADD(graph, OP_WHERE, NULL, extent->is_prompt,
                              graph_binary(graph, OP_ADD, first, steps), given);
    }
    positions = graph_binary(graph, OP_UNSQUEEZE, positions, GRAPH_INTEGERS(graph, 1));

    graph_rotation rotation = {.is_interleaved = onnx_flag(node, "rotary_interleaved", false)};
    rotation.cosines = graph_binary(graph, OP_GATHER, onnx_input(node, 7), positions);
    rotation.sines = graph_binary(graph, OP_GATHER, onnx_input(node, 8), positions);
    rotation.width =
        graph_with_number(graph, OP_MULTIPLY, graph_sizes(graph, rotation.sines, 3, 4), 2);
    for (size_t i = 0; i < 2; i++)
        parts[i] = graph_rotate(graph, parts[i], &rotation);
}

static void read_grouped_heads(onnx_node *node, graph_value **parts)
{
    model_graph *graph = node->graph;
    int64_t heads = onnx_int32(node, "num_heads", 0);
    int64_t shared = onnx_int32(node, "kv_num_heads", 0);

    if (onnx_optional(node, 1)) {
        for (size_t i = 0; i < 3; i++)
            parts[i] = graph_split_heads(graph, onnx_input(node, i), i ? shared : heads);
        return;
    }

    graph_value *all = graph_split_heads(graph, onnx_input(node, 0), heads + 2 * shared);
    parts[0] = graph_slice(graph, all, 1, 0, heads);
    parts[1] = graph_slice(graph, all, 1, heads, heads + shared);
    parts[2] = graph_slice(graph, all, 1, heads + shared, INT64_MAX);
}

static void mask_grouped(onnx_node *node, graph_attention *attention, const cache_extent *extent)
{
    model_graph *graph = node->graph;
    int32_t window = onnx_int32(node, "local_window_size", -1);
    graph_value *ends = graph_causal_ends(graph, attention, extent->starts);

    if (onnx_flag(node, "causal", true))
        attention->ends = ends;
    else if (window >= 0)
        (void)ONNX_UNSUPPORTED(node, "local_window_size is not supported with causal = 0");
    graph_end_attention(graph, attention, extent->ends);
    if (window >= 0)
        attention->firsts = graph_with_number(graph, OP_SUBTRACT, ends, window);
    if (onnx_optional(node, 10))
        attention->bias = graph_pad_bias(graph, attention, onnx_input(node, 10));
}

static graph_value *lower_group_query_attention(onnx_node *node)
{
    model_graph *graph = node->graph;
    cache_extent extent = read_cache_extent(node);
    graph_attention attention = {.sink = onnx_optional(node, 11),
                                 .scale = onnx_float(node, "scale", 0),
                                 .softcap = onnx_float(node, "softcap", 0)};
    graph_value *parts[3];

    onnx_choice(node, "k_quant_type", (const char *[]){"NONE", NULL});
    onnx_choice(node, "v_quant_type", (const char *[]){"NONE", NULL});
    if (onnx_int(node, "qk_output", 0))
        return ONNX_UNSUPPORTED(node, "qk_output is not supported");
    if (onnx_int(node, "smooth_softmax", 0) == 1 && !attention.sink)
        attention.sink = graph_number(graph, onnx_input(node, 0)->type, 0);
    read_grouped_heads(node, parts);
    if (onnx_flag(node, "do_rotary", false))
        rotate_new_tokens(node, &extent, parts);
    attention.query = parts[0];
    attention.key = updated_cache(node, &extent, onnx_optional(node, 3), parts[1]);
    attention.value = updated_cache(node, &extent, onnx_optional(node, 4), parts[2]);
    mask_grouped(node, &attention, &extent);
    onnx_offer(node, 1, attention.key);
    onnx_offer(node, 2, attention.value);
    return graph_join_heads(graph, graph_attend(graph, &attention));
}

const onnx_lowering onnx_grouped_attention_lowerings[] = {
    {"com.microsoft.GroupQueryAttention", lower_group_query_attention, OP_NONE, AS_FLOATS},
    {NULL, NULL, OP_NONE, AS_GIVEN},
};
