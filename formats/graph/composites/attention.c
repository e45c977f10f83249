#include "formats/graph/composites/attention.h"

#include <math.h>

graph_value *graph_split_features(model_graph *graph, graph_value *x, int64_t parts)
{
    if (parts < 1 || parts > INT32_MAX)
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "there cannot be %lld heads", (long long)parts);

    graph_value *count = GRAPH_INTEGERS(graph, parts);
    graph_value *size = graph_binary(graph, OP_DIVIDE, graph_sizes(graph, x, 2, 3), count);
    return graph_reshape(graph, x,
                         GRAPH_CONCAT(graph, 0, graph_sizes(graph, x, 0, 2), count, size));
}

graph_value *graph_join_features(model_graph *graph, graph_value *x)
{
    graph_value *features = graph_size_product(graph, x, 2, INT64_MAX);

    return graph_reshape(graph, x, GRAPH_CONCAT(graph, 0, graph_sizes(graph, x, 0, 2), features));
}

graph_value *graph_split_heads(model_graph *graph, graph_value *x, int64_t heads)
{
    return graph_move_axis(graph, graph_split_features(graph, x, heads), 4, 2, 1);
}

graph_value *graph_join_heads(model_graph *graph, graph_value *x)
{
    return graph_join_features(graph, graph_move_axis(graph, x, 4, 1, 2));
}

graph_value *graph_after_past(model_graph *graph, graph_value *past, graph_value *x)
{
    return past ? GRAPH_CONCAT(graph, 2, past, x) : x;
}

void graph_bias_attention(model_graph *graph, graph_attention *attention, graph_value *bias)
{
    attention->bias = attention->bias ? graph_binary(graph, OP_ADD, attention->bias, bias) : bias;
}

void graph_end_attention(model_graph *graph, graph_attention *attention, graph_value *ends)
{
    attention->ends =
        attention->ends ? graph_binary(graph, OP_MINIMUM, attention->ends, ends) : ends;
}

graph_value *graph_key_positions(model_graph *graph, const graph_attention *attention)
{
    return graph_positions_along(graph, attention->key, 2);
}

graph_value *graph_causal_ends(model_graph *graph, const graph_attention *attention,
                               graph_value *first)
{
    graph_value *row = graph_positions_along(graph, attention->query, 2);

    return graph_binary(graph, OP_ADD,
                        graph_binary(graph, OP_UNSQUEEZE, row, GRAPH_INTEGERS(graph, 1)),
                        graph_with_number(graph, OP_ADD, first, 1));
}

graph_value *graph_pad_bias(model_graph *graph, const graph_attention *attention, graph_value *bias)
{
    graph_value *given = graph_size(graph, bias, -1);
    graph_value *missing =
        graph_binary(graph, OP_SUBTRACT, graph_sizes(graph, attention->key, 2, 3), given);
    graph_value *after = graph_with_number(graph, OP_MAXIMUM, missing, 0);

    if (graph_holds(after, 0))
        return bias;

    graph_value *amounts = GRAPH_CONCAT(graph, 0, GRAPH_INTEGERS(graph, 0), after);
    return GRAPH_ADD(graph, OP_PAD, NULL, bias, amounts, graph_number(graph, bias->type, -INFINITY),
                     GRAPH_INTEGERS(graph, -1));
}

graph_value *graph_scale_queries(model_graph *graph, graph_value *query, float scale)
{
    if (scale != 0)
        return graph_with_number(graph, OP_MULTIPLY, query, scale);

    graph_value *size = graph_cast(graph, graph_size(graph, query, -1), query->type);
    return graph_binary(graph, OP_MULTIPLY, query, graph_with_number(graph, OP_POWER, size, -0.5));
}

/* a times b, in heads. The heads of a that share one of b are stacked, so b is never repeated. */
static graph_value *multiply_heads(model_graph *graph, graph_value *a, graph_value *b,
                                   bool transpose_b)
{
    matmul_attributes attributes = {transpose_b};
    bool has_heads = a->shape.rank == 4 || a->shape.rank == RANK_UNKNOWN;

    if (!has_heads ||
        (a->shape.rank == 4 && b->shape.rank == 4 && a->shape.dims[1] == b->shape.dims[1]))
        return GRAPH_ADD(graph, OP_MATMUL, &attributes, a, b);

    graph_value *heads = graph_sizes(graph, b, 1, 2);
    graph_value *group = graph_binary(graph, OP_DIVIDE, graph_sizes(graph, a, 1, 2), heads);
    graph_value *rows = graph_binary(graph, OP_MULTIPLY, group, graph_sizes(graph, a, 2, 3));
    graph_value *sizes = GRAPH_CONCAT(graph, 0, graph_sizes(graph, a, 0, 1), heads, rows,
                                      graph_sizes(graph, a, 3, 4));
    graph_value *y = GRAPH_ADD(graph, OP_MATMUL, &attributes, graph_reshape(graph, a, sizes), b);
    graph_value *columns = graph_sizes(graph, y, 3, 4);
    return graph_reshape(graph, y, GRAPH_CONCAT(graph, 0, graph_sizes(graph, a, 0, 3), columns));
}

static graph_value *capped_scores(model_graph *graph, graph_value *scores, float cap)
{
    if (!(cap > 0))
        return scores;
    scores = graph_unary(graph, OP_TANH, graph_with_number(graph, OP_DIVIDE, scores, cap));
    return graph_with_number(graph, OP_MULTIPLY, scores, cap);
}

/* The bias, which may be NULL, with -inf where a condition does not hold. */
static graph_value *bias_where(model_graph *graph, ingot_type type, graph_value *bias,
                               graph_value *allowed)
{
    if (!allowed)
        return bias;
    return GRAPH_ADD(graph, OP_WHERE, NULL, allowed, bias ? bias : graph_number(graph, type, 0),
                     graph_number(graph, type, -INFINITY));
}

/* Whether each query sees each key, or NULL if all do. */
static graph_value *keys_in_range(model_graph *graph, const graph_attention *attention)
{
    if (!attention->firsts && !attention->ends)
        return NULL;

    graph_value *keys = graph_key_positions(graph, attention);
    graph_value *is_early =
        attention->ends ? graph_binary(graph, OP_LESS, keys, attention->ends) : NULL;
    if (!attention->firsts)
        return is_early;

    graph_value *is_late = graph_binary(graph, OP_LESS_EQUAL, attention->firsts, keys);
    return is_early ? graph_binary(graph, OP_AND, is_early, is_late) : is_late;
}

static graph_value *normalized_scores(model_graph *graph, graph_value *scores, graph_value *sink)
{
    axis_attributes last = {-1};

    if (!sink)
        return GRAPH_ADD(graph, OP_SOFTMAX, &last, scores);

    graph_value *column =
        GRAPH_CONCAT(graph, 0, graph_sizes(graph, scores, 0, 3), GRAPH_INTEGERS(graph, 1));
    sink = graph_reshape(graph, sink, GRAPH_INTEGERS(graph, -1, 1, 1));
    scores = GRAPH_CONCAT(graph, 3, scores, graph_binary(graph, OP_EXPAND, sink, column));
    return graph_slice(graph, GRAPH_ADD(graph, OP_SOFTMAX, &last, scores), 3, 0, -1);
}

static graph_value *spell_attention(model_graph *graph, graph_attention *attention,
                                    graph_value *bias)
{
    graph_value **scores = attention->scores;
    graph_value *query = graph_scale_queries(graph, attention->query, attention->scale);

    scores[SCORES_SCALED] = multiply_heads(graph, query, attention->key, true);
    scores[SCORES_CAPPED] = capped_scores(graph, scores[SCORES_SCALED], attention->softcap);
    scores[SCORES_MASKED] =
        bias ? graph_binary(graph, OP_ADD, scores[SCORES_CAPPED], bias) : scores[SCORES_CAPPED];
    scores[SCORES_NORMALIZED] = normalized_scores(graph, scores[SCORES_MASKED], attention->sink);

    graph_value *y = multiply_heads(graph, scores[SCORES_NORMALIZED], attention->value, false);
    if (!bias || attention->sees_a_key)
        return y;

    /* A row of -inf normalizes to NaN, which the next layer would spread to every token. */
    graph_value *axes = bias->shape.rank ? GRAPH_INTEGERS(graph, -1) : NULL;
    graph_value *best = graph_reduce(graph, OP_REDUCE_MAX, bias, axes, true);
    graph_value *is_blind = graph_with_number(graph, OP_EQUAL, best, -INFINITY);
    graph_value *zero = graph_number(graph, y->type, 0);
    scores[SCORES_NORMALIZED] =
        GRAPH_ADD(graph, OP_WHERE, NULL, is_blind, zero, scores[SCORES_NORMALIZED]);
    return GRAPH_ADD(graph, OP_WHERE, NULL, is_blind, zero, y);
}

static bool fits_scores(const graph_value *x)
{
    return !x || (x->shape.rank >= 0 && x->shape.rank <= 4);
}

/* Whether the runtime's operator takes it, and is needed here. Plainer attention is spelled out,
 * and then fused like that of any other model. */
static bool goes_directly(const graph_attention *attention, const graph_value *bias)
{
    const graph_value *parts[] = {attention->query, attention->key, attention->value};

    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const int64_t *dims = parts[i]->shape.dims;
        if (parts[i]->type != INGOT_F32 || parts[i]->shape.rank != 4 || dims[3] < 1 ||
            dims[3] > ATTENTION_MOST_SIZE || (dims[1] > 1 && attention->query->shape.dims[1] < 0))
            return false;
    }
    return !attention->needs_scores && fits_scores(bias) && fits_scores(attention->firsts) &&
           fits_scores(attention->ends) &&
           (attention->firsts || attention->ends || attention->sink || attention->softcap > 0);
}

graph_value *graph_attend(model_graph *graph, graph_attention *attention)
{
    ingot_type type = attention->query->type;
    graph_value *bias = bias_where(graph, type, attention->bias, attention->allowed);

    if (!goes_directly(attention, bias))
        return spell_attention(graph, attention,
                               bias_where(graph, type, bias, keys_in_range(graph, attention)));

    graph_value *inputs[ATTENTION_INPUT_COUNT] = {attention->query,
                                                  attention->key,
                                                  attention->value,
                                                  bias,
                                                  [ATTENTION_FIRSTS] = attention->firsts,
                                                  [ATTENTION_ENDS] = attention->ends};
    attention_attributes attributes = {.scale = attention->scale,
                                       .softcap = fmaxf(attention->softcap, 0)};
    if (attributes.scale == 0)
        attributes.scale = (float)(1 / sqrt((double)attention->query->shape.dims[3]));
    if (!attention->sees_a_key && (bias || attention->firsts || attention->ends))
        attributes.guard = GUARD_BLIND;
    if (attention->sink)
        inputs[ATTENTION_SINKS] =
            graph_reshape(graph, attention->sink, GRAPH_INTEGERS(graph, -1, 1, 1));
    return graph_add(graph, OP_ATTENTION, &attributes, inputs, ATTENTION_INPUT_COUNT);
}

graph_value *graph_rotate(model_graph *graph, graph_value *x, const graph_rotation *rotation)
{
    int32_t axis = rotation->is_interleaved ? 4 : 3;
    graph_value *two = GRAPH_INTEGERS(graph, 2);
    graph_value *half = graph_binary(graph, OP_DIVIDE, rotation->width, two);
    graph_value *leading = graph_sizes(graph, x, 0, 3);
    graph_value *sizes = axis == 4 ? GRAPH_CONCAT(graph, 0, leading, half, two)
                                   : GRAPH_CONCAT(graph, 0, leading, two, half);
    bool is_whole = x->shape.rank == 4 && graph_holds(rotation->width, (double)x->shape.dims[3]);
    graph_value *part = is_whole ? x : graph_slice_between(graph, x, 3, NULL, rotation->width);
    graph_value *pairs = graph_reshape(graph, part, sizes);
    graph_value *a = graph_slice(graph, pairs, axis, 0, 1);
    graph_value *b = graph_slice(graph, pairs, axis, 1, 2);
    graph_value *pair_axis = GRAPH_INTEGERS(graph, axis - 5);
    graph_value *cosines = graph_binary(graph, OP_UNSQUEEZE, rotation->cosines, pair_axis);
    graph_value *sines = graph_binary(graph, OP_UNSQUEEZE, rotation->sines, pair_axis);
    graph_value *a_cosines = graph_binary(graph, OP_MULTIPLY, a, cosines);
    graph_value *real =
        graph_binary(graph, OP_SUBTRACT, a_cosines, graph_binary(graph, OP_MULTIPLY, b, sines));
    graph_value *a_sines = graph_binary(graph, OP_MULTIPLY, a, sines);
    graph_value *imaginary =
        graph_binary(graph, OP_ADD, a_sines, graph_binary(graph, OP_MULTIPLY, b, cosines));
    graph_value *y = GRAPH_CONCAT(graph, axis, real, imaginary);

    y = graph_reshape(graph, y, graph_unary(graph, OP_SHAPE, part));
    if (is_whole)
        return y;
    return GRAPH_CONCAT(graph, 3, y, graph_slice_between(graph, x, 3, rotation->width, NULL));
}
