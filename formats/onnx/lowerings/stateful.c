/* Sequence layers that carry a state of fixed size from call to call. */
#include "formats/graph/composites/attention.h"
#include "formats/graph/composites/control.h"
#include "formats/graph/composites/layers.h"
#include "formats/onnx/node.h"

/* Each is [batch, tokens, heads, rows, columns]. A head's state is [key size, value size]. */
typedef struct {
    graph_value *query; /* a row for each query head that shares the state */
    graph_value *key;   /* a row */
    graph_value *value; /* a row */
    graph_value *decay; /* a column or a number; or NULL */
    graph_value *rate;  /* a number, or NULL */
} linear_attention;

static graph_value *per_head(onnx_node *node, size_t index, int64_t heads, int64_t new_axis)
{
    model_graph *graph = node->graph;
    graph_value *x = graph_split_features(graph, onnx_as_f32(node, onnx_input(node, index)), heads);

    return graph_binary(graph, OP_UNSQUEEZE, x, GRAPH_INTEGERS(graph, new_axis));
}

static linear_attention read_linear_attention(onnx_node *node, int64_t heads, int64_t shared)
{
    enum { GATED_DELTA, GATED, DELTA, LINEAR };
    model_graph *graph = node->graph;
    uint32_t rule = onnx_choice(node, "update_rule",
                                (const char *[]){"gated_delta", "gated", "delta", "linear", NULL});
    linear_attention layer = {.query = per_head(node, 0, heads, 3)};
    graph_value *leading = graph_sizes(graph, layer.query, 0, 2);
    graph_value *sizes =
        GRAPH_CONCAT(graph, 0, leading, GRAPH_INTEGERS(graph, shared, heads / shared),
                     graph_sizes(graph, layer.query, 4, 5));

    layer.query = graph_scale_queries(graph, graph_reshape(graph, layer.query, sizes),
                                      onnx_float(node, "scale", 0));
    layer.key = per_head(node, 1, shared, 3);
    layer.value = per_head(node, 2, shared, 3);
    if (rule == GATED_DELTA || rule == GATED)
        layer.decay = graph_unary(graph, OP_EXP, per_head(node, 4, shared, 4));
    if (rule == GATED_DELTA || rule == DELTA)
        layer.rate = graph_binary(graph, OP_UNSQUEEZE, onnx_as_f32(node, onnx_input(node, 5)),
                                  GRAPH_INTEGERS(graph, 3, 4));
    if ((!layer.decay && onnx_optional(node, 4)) || (!layer.rate && onnx_optional(node, 5)))
        (void)ONNX_INVALID(node, "its update_rule has no use for the decay or beta that is given");
    return layer;
}

static graph_value *at_token(model_graph *graph, graph_value *x, const graph_loop *loop)
{
    return GRAPH_ADD(graph, OP_GATHER, &(axis_attributes){1}, x, loop->index);
}

static graph_value *next_linear_state(model_graph *graph, const linear_attention *layer,
                                      const graph_loop *loop)
{
    graph_value *state = loop->carried;
    graph_value *key = at_token(graph, layer->key, loop);
    graph_value *value = at_token(graph, layer->value, loop);

    if (layer->decay)
        state = graph_binary(graph, OP_MULTIPLY, state, at_token(graph, layer->decay, loop));
    if (layer->rate) {
        value = graph_binary(graph, OP_SUBTRACT, value, graph_binary(graph, OP_MATMUL, key, state));
        value = graph_binary(graph, OP_MULTIPLY, value, at_token(graph, layer->rate, loop));
    }
    key = graph_move_axis(graph, key, 4, 2, 3);
    return graph_binary(graph, OP_ADD, state, graph_binary(graph, OP_MULTIPLY, key, value));
}

static graph_value *lower_linear_attention(onnx_node *node)
{
    model_graph *graph = node->graph;
    int64_t heads = onnx_int32(node, "q_num_heads", 0);
    int64_t shared = onnx_int32(node, "kv_num_heads", 0);
    graph_value *query = onnx_input(node, 0);
    graph_value *past = onnx_optional(node, 3);

    if (shared < 1 || heads < 1 || heads % shared)
        return ONNX_INVALID(node, "q_num_heads must be a positive multiple of kv_num_heads");

    linear_attention layer = read_linear_attention(node, heads, shared);
    graph_value *value_size = graph_sizes(graph, layer.value, 4, 5);
    graph_value *key_size = graph_sizes(graph, layer.key, 4, 5);
    graph_value *sizes = GRAPH_CONCAT(graph, 0, graph_sizes(graph, query, 0, 1),
                                      GRAPH_INTEGERS(graph, shared), key_size, value_size);
    graph_value *state = past ? onnx_as_f32(node, past) : graph_number(graph, INGOT_F32, 0);
    state = graph_binary(graph, OP_EXPAND, state, sizes);

    graph_loop loop = {.trips = graph_size(graph, query, 1),
                       .initial = &state,
                       .carried_count = 1,
                       .stacked_count = 1,
                       .keeps_shapes = true};
    if (!graph_begin_loop(graph, &loop))
        return &graph->broken;

    graph_value *next = next_linear_state(graph, &layer, &loop);
    graph_value *read = graph_binary(graph, OP_MATMUL, at_token(graph, layer.query, &loop), next);
    graph_value *results = graph_end_loop(graph, &loop, NULL, (graph_value *[]){next, read});
    if (!results)
        return &graph->broken;
    onnx_offer(node, 1, graph_narrow(graph, &results[0], (past ? past : query)->type));

    graph_value *features = graph_with_number(graph, OP_MULTIPLY, value_size, (double)heads);
    graph_value *tokens = graph_sizes(graph, query, 1, 2);
    sizes = GRAPH_CONCAT(graph, 0, tokens, graph_sizes(graph, query, 0, 1), features);

    graph_value *y = graph_move_axis(graph, graph_reshape(graph, &results[1], sizes), 3, 0, 1);
    return graph_narrow(graph, y, query->type);
}

static graph_value *lower_causal_conv(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = onnx_input(node, 0);
    graph_value *weights = onnx_input(node, 1);
    graph_value *past = onnx_optional(node, 3);
    bool is_activated =
        onnx_choice(node, "activation", (const char *[]){"none", "silu", "swish", NULL});
    window_attributes window = {.strides = {1, 1, 1}, .dilations = {1, 1, 1}};

    if (weights->shape.rank != 3 || weights->shape.dims[0] < 0)
        return ONNX_UNSUPPORTED(node, "expected weights [channels, 1, k] with known channels");
    if (!past) {
        graph_value *kept =
            graph_with_number(graph, OP_SUBTRACT, graph_sizes(graph, weights, 2, 3), 1);
        past = graph_fill(graph, x->type, 0,
                          GRAPH_CONCAT(graph, 0, graph_sizes(graph, x, 0, 2), kept));
    }

    graph_value *all = GRAPH_CONCAT(graph, 2, past, x);
    graph_value *y =
        graph_conv(graph, all, weights, onnx_optional(node, 2), weights->shape.dims[0], &window);
    onnx_offer(node, 1, graph_slice_between(graph, all, 2, graph_sizes(graph, x, 2, 3), NULL));
    return is_activated ? graph_unary(graph, OP_SILU, y) : y;
}

const onnx_lowering onnx_stateful_lowerings[] = {
    {"CausalConvWithState", lower_causal_conv, OP_NONE, AS_FLOATS},
    {"LinearAttention", lower_linear_attention, OP_NONE, AS_GIVEN},
    {NULL, NULL, OP_NONE, AS_GIVEN},
};
