/* ONNX Runtime's Attention and MultiHeadAttention. */
#include <float.h>
#include <math.h>

#include "formats/graph/composites/attention.h"
#include "formats/onnx/node.h"

/* A vector has an end for each sequence; one of twice that length has the starts after them. */
static graph_value *keys_in_bounds(model_graph *graph, const graph_attention *attention,
                                   graph_value *bounds)
{
    graph_value *batch = graph_sizes(graph, attention->query, 0, 1);
    graph_value *twice = graph_with_number(graph, OP_MULTIPLY, batch, 2);
    graph_value *has_starts = graph_binary(graph, OP_EQUAL, graph_size(graph, bounds, 0), twice);
    graph_value *keys = graph_key_positions(graph, attention);

    bounds = graph_binary(graph, OP_UNSQUEEZE, bounds, GRAPH_INTEGERS(graph, 1));

    graph_value *ends = graph_slice_between(graph, bounds, 0, NULL, batch);
    graph_value *starts =
        graph_slice_between(graph, GRAPH_CONCAT(graph, 0, bounds, bounds), 0, batch, twice);
    starts = graph_binary(graph, OP_MULTIPLY, starts, graph_cast(graph, has_starts, INGOT_I64));

    graph_value *has_begun = graph_binary(graph, OP_LESS_EQUAL, starts, keys);
    return graph_binary(graph, OP_AND, has_begun, graph_binary(graph, OP_LESS, keys, ends));
}

static graph_value *padding_bias(onnx_node *node, const graph_attention *attention,
                                 graph_value *mask, float penalty)
{
    model_graph *graph = node->graph;
    int rank = onnx_rank(node, mask);

    if (rank < 1 || rank > 3)
        return ONNX_UNSUPPORTED(node, "a mask of rank %d is not supported", rank);
    mask = rank == 1 ? keys_in_bounds(graph, attention, mask)
                     : graph_binary(graph, OP_LESS, graph_number(graph, mask->type, 0), mask);
    mask = graph_binary(graph, OP_UNSQUEEZE, mask, graph_axes(graph, 1, rank == 3 ? 2 : 3));
    return GRAPH_ADD(graph, OP_WHERE, NULL, mask, graph_number(graph, attention->query->type, 0),
                     graph_number(graph, attention->query->type, penalty));
}

/* What Attention and MultiHeadAttention share. The keys include the past ones. */
static graph_value *attend_with_padding(onnx_node *node, graph_attention *attention,
                                        graph_value *mask, graph_value *past_key)
{
    model_graph *graph = node->graph;
    float penalty = onnx_float(node, "mask_filter_value", -10000);

    attention->scale = onnx_float(node, "scale", 0);
    attention->sees_a_key = !attention->bias && isfinite(penalty);
    if (mask)
        graph_bias_attention(graph, attention, padding_bias(node, attention, mask, penalty));
    if (onnx_flag(node, "unidirectional", false)) {
        graph_value *first = past_key ? graph_size(graph, past_key, 2) : GRAPH_INTEGERS(graph, 0);
        graph_value *is_alone =
            graph_with_number(graph, OP_EQUAL, graph_size(graph, attention->query, 2), 1);
        attention->ends =
            GRAPH_ADD(graph, OP_WHERE, NULL, is_alone, graph_size(graph, attention->key, 2),
                      graph_causal_ends(graph, attention, first));
    }
    return graph_join_heads(graph, graph_attend(graph, attention));
}

static graph_value *entry_along(model_graph *graph, graph_value *x, int32_t axis, int index)
{
    return GRAPH_ADD(graph, OP_GATHER, &(axis_attributes){axis}, x,
                     graph_number(graph, INGOT_I64, index));
}

/* Cuts the last axis into queries, keys and values. */
static void cut_in_three(model_graph *graph, graph_value *x, graph_value *query_size,
                         graph_value *key_size, graph_value **parts)
{
    graph_value *keys_end = graph_binary(graph, OP_ADD, query_size, key_size);

    parts[0] = graph_slice_between(graph, x, -1, NULL, query_size);
    parts[1] = graph_slice_between(graph, x, -1, query_size, keys_end);
    parts[2] = graph_slice_between(graph, x, -1, keys_end, NULL);
}

/* Attention after its input projection, which is [batch, tokens, features]. */
static graph_value *attend_projected(onnx_node *node, graph_value *projected)
{
    model_graph *graph = node->graph;
    graph_value *past = onnx_optional(node, 4);
    int32_t sizes[3] = {0};
    graph_value *size = graph_with_number(graph, OP_DIVIDE, graph_sizes(graph, projected, 2, 3), 3);
    graph_value *past_key = past ? entry_along(graph, past, 0, 0) : NULL;
    graph_value *past_value = past ? entry_along(graph, past, 0, 1) : NULL;
    graph_value *parts[3];

    if (onnx_int(node, "do_rotary", 0))
        return ONNX_UNSUPPORTED(node, "do_rotary is not supported");
    if (onnx_int(node, "past_present_share_buffer", 0))
        return ONNX_UNSUPPORTED(node, "past_present_share_buffer is not supported");
    if (onnx_int32s(node, "qkv_hidden_sizes", sizes, 3))
        size = GRAPH_INTEGERS(graph, sizes[0]);
    if (sizes[0] < 0 || sizes[0] != sizes[1])
        return ONNX_INVALID(node, "qkv_hidden_sizes needs one size for queries and keys");
    cut_in_three(graph, projected, size, size, parts);
    for (size_t i = 0; i < 3; i++)
        parts[i] = graph_split_heads(graph, parts[i], onnx_int(node, "num_heads", 0));

    graph_attention attention = {.query = parts[0], .bias = onnx_optional(node, 5)};
    attention.key = graph_after_past(graph, past_key, parts[1]);
    attention.value = graph_after_past(graph, past_value, parts[2]);
    if (node->output_count > 1) {
        graph_value *front = GRAPH_INTEGERS(graph, 0);
        graph_value *keys = graph_binary(graph, OP_UNSQUEEZE, attention.key, front);
        node->outputs[1] =
            GRAPH_CONCAT(graph, 0, keys, graph_binary(graph, OP_UNSQUEEZE, attention.value, front));
    }
    return attend_with_padding(node, &attention, onnx_optional(node, 3), past_key);
}

static graph_value *lower_projected_attention(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = graph_binary(graph, OP_MATMUL, onnx_input(node, 0), onnx_input(node, 1));

    if (onnx_optional(node, 2))
        x = graph_binary(graph, OP_ADD, x, onnx_input(node, 2));
    return attend_projected(node, x);
}

/* The queries, keys and values of MultiHeadAttention, in heads. An input of rank 5 has its own part
 * and the later ones; one of rank 4 is in heads already, and has had its bias. */
static void read_heads(onnx_node *node, graph_value **parts)
{
    model_graph *graph = node->graph;
    graph_value *biases[3] = {NULL, NULL, NULL};
    size_t source = 0;

    for (size_t i = 0; i < 3; i++) {
        graph_value *x = onnx_input(node, source);
        int rank = onnx_rank(node, x);
        if (rank == 5)
            x = graph_join_features(graph, entry_along(graph, x, 3, (int)(i - source)));
        else
            source++;
        if (i == 0 && onnx_optional(node, 3)) {
            graph_value *size = graph_sizes(graph, x, 2, 3);
            cut_in_three(graph, onnx_input(node, 3), size, size, biases);
        }
        if (rank != 4 && biases[i])
            x = graph_binary(graph, OP_ADD, x, biases[i]);
        parts[i] = rank == 4 ? x : graph_split_heads(graph, x, onnx_int(node, "num_heads", 0));
    }
}

static graph_value *lower_multi_head_attention(onnx_node *node)
{
    graph_value *parts[3];

    if (onnx_optional(node, 8) || onnx_optional(node, 9))
        return ONNX_UNSUPPORTED(node,
                                "past_sequence_length and cache_indirection are not supported");
    read_heads(node, parts);

    graph_attention attention = {
        .query = parts[0], .bias = onnx_optional(node, 5), .needs_scores = node->output_count > 3};
    attention.key = graph_after_past(node->graph, onnx_optional(node, 6), parts[1]);
    attention.value = graph_after_past(node->graph, onnx_optional(node, 7), parts[2]);

    graph_value *y =
        attend_with_padding(node, &attention, onnx_optional(node, 4), onnx_optional(node, 6));
    onnx_offer(node, 1, attention.key);
    onnx_offer(node, 2, attention.value);
    if (attention.needs_scores)
        node->outputs[3] =
            graph_clip(node->graph, attention.scores[SCORES_MASKED], -FLT_MAX, INFINITY);
    return y;
}

const onnx_lowering onnx_microsoft_attention_lowerings[] = {
    {"com.microsoft.Attention", lower_projected_attention, OP_NONE, AS_FLOATS},
    {"com.microsoft.MultiHeadAttention", lower_multi_head_attention, OP_NONE, AS_FLOATS},
    {NULL, NULL, OP_NONE, AS_GIVEN},
};
