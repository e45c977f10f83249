/* SVDF on int8, with a memory of int8 or int16. */
#include "formats/tflite/quantized/quantized.h"

static bool is_integer_svdf(tflite_node *node)
{
    ingot_type type = tflite_input_tensor(node, SVDF_STATE)->type;

    return quantized_fits(node, 1) && quantized_has_plain(node, SVDF_X, INGOT_I8) &&
           quantized_has_plain(node, SVDF_FEATURE_WEIGHTS, INGOT_I8) && type != INGOT_U8 &&
           quantized_has_plain(node, SVDF_STATE, type) &&
           quantized_has_plain(node, SVDF_TIME_WEIGHTS, type) &&
           tflite_has_rank(node, "time weights", node->inputs[SVDF_TIME_WEIGHTS], 2);
}

/* [batch, filters, 1], quantized like the state. */
static graph_value *newest_features(tflite_node *node, fixed_value state)
{
    model_graph *graph = node->graph;
    ingot_type type = state.data->type;
    fixed_value x = quantized_operand(node, SVDF_X);
    fixed_value weights = quantized_operand(node, SVDF_FEATURE_WEIGHTS);
    graph_value *y = quantized_sums(graph, x, weights, NULL);

    y = q31_scale(graph, y, (double)x.scale * weights.scale / state.scale);
    y = q31_saturate(graph, q31_plus(graph, y, state.zero), type == INGOT_I8 ? 8 : 16);
    return graph_binary(graph, OP_UNSQUEEZE, graph_cast(graph, y, type), GRAPH_INTEGERS(graph, 2));
}

/* Moves the state on by a step, and returns it as [batch, filters, memory], the newest last. */
static fixed_value remember_features(tflite_node *node, graph_value *batch)
{
    model_graph *graph = node->graph;
    fixed_value state = quantized_operand(node, SVDF_STATE);
    graph_value *flat = graph_unary(graph, OP_SHAPE, state.data);
    graph_value *each = graph_unary(graph, OP_SHAPE, node->inputs[SVDF_TIME_WEIGHTS]);
    graph_value *old = graph_reshape(graph, state.data, GRAPH_CONCAT(graph, 0, batch, each));
    graph_value *kept = graph_slice(graph, old, 2, 1, INT64_MAX);

    state.data = GRAPH_CONCAT(graph, 2, kept, newest_features(node, state));
    tflite_update_state(node, SVDF_STATE, graph_reshape(graph, state.data, flat));
    return state;
}

/* On integers the reference applies no activation. */
graph_value *quantized_svdf(tflite_node *node)
{
    int32_t rank = fb_int32(node->options, TFL_SVDF_RANK, 0);

    if (rank < 1 || !is_integer_svdf(node))
        return NULL;

    model_graph *graph = node->graph;
    graph_value *batch = graph_sizes(graph, node->inputs[SVDF_X], 0, 1);
    fixed_value state = remember_features(node, batch);
    fixed_value weights = quantized_operand(node, SVDF_TIME_WEIGHTS);
    graph_value *terms = quantized_steps(graph, state);
    terms = graph_binary(graph, OP_MULTIPLY, terms, quantized_steps(graph, weights));

    graph_value *memory = graph_sizes(graph, weights.data, 1, 2);
    graph_value *unit = graph_with_number(graph, OP_MULTIPLY, memory, rank);
    graph_value *by_unit = GRAPH_CONCAT(graph, 0, batch, GRAPH_INTEGERS(graph, -1), unit);
    terms = graph_reshape(graph, terms, by_unit);

    graph_value *sums = graph_reduce(graph, OP_REDUCE_SUM, terms, GRAPH_INTEGERS(graph, 2), false);
    if (tflite_optional(node, SVDF_BIAS))
        sums = q31_add(graph, sums, tflite_integers(node, SVDF_BIAS));

    fixed_result y = quantized_result(node);
    sums = q31_scale(graph, sums, (double)state.scale * weights.scale / y.scale);
    return graph_cast(graph, q31_saturate(graph, q31_plus(graph, sums, y.zero), 8), INGOT_I8);
}
