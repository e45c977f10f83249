/* Recognizes attention: a product, then scales and masks, a softmax, and another product. */
#include <float.h>
#include <math.h>

#include "tools/convert/passes/attention_parts.h"
#include "tools/convert/passes/passes.h"
#include "tools/convert/passes/scalars.h"

enum {
    RANK = 4,
    MOST_STEPS = 8,     /* from the first product to the softmax */
    NEARBY_NODES = 128, /* among which the readers of a shape are looked for */
};

/* The operator's output has the tokens before the heads, which is what comes next in a model. */
static const transpose_attributes heads_first = {{0, 2, 1, 3}, RANK};

typedef struct {
    graph_value *a;
    graph_value *b;
    bool transpose_b;
} product_factors;

typedef struct {
    graph_value *value;
    attention_mask rule;
    const graph_value *scores; /* that it is applied to */
} found_mask;

/* What lies before the softmax. */
typedef struct {
    product_factors product;
    double scale;
    found_mask masks[ATTENTION_MOST_MASKS]; /* the last first */
    size_t mask_count;
} found_scores;

/* Whether x is read so many times at most. Those who only ask for its shape do not count. */
static bool has_readers(const model_graph *graph, const graph_value *x, size_t most)
{
    const graph_node *node = x->producer;

    if (!node || node->depth != graph->depth)
        return false;
    for (int i = 0; i < NEARBY_NODES && node != graph->cursor && x->uses > most; i++) {
        most += node->code == OP_SHAPE && node->inputs[0] == x;
        node = node->next;
    }
    return x->uses <= most;
}

static bool has_rank_from(const graph_value *x, int least)
{
    return x->shape.rank >= least && x->shape.rank <= RANK;
}

/* Whether y is a times b, where the heads of a that share one of b were stacked for the product. */
static bool is_grouped(const graph_value *y, const graph_node *product, const graph_value *a)
{
    const tensor_shape *stack = &product->inputs[0]->shape;
    const tensor_shape *b = &product->inputs[1]->shape;
    const int64_t *dims = a->shape.dims;

    if (a->shape.rank != RANK || stack->rank != RANK || b->rank != RANK)
        return false;

    tensor_shape expected = {RANK, {dims[0], dims[1], dims[2], product->outputs->shape.dims[3]}};
    return shapes_equal(&y->shape, &expected) && dims_are_same(stack->dims[0], dims[0]) &&
           dims_are_same(stack->dims[3], dims[3]) && stack->dims[1] == b->dims[1] && dims[1] > 0 &&
           b->dims[1] > 0 && dims[1] % b->dims[1] == 0;
}

static bool find_product(const model_graph *graph, const graph_value *y, product_factors *found)
{
    const graph_node *unstack = graph_made_by(y, OP_RESHAPE);
    const graph_node *product = graph_made_by(unstack ? unstack->inputs[0] : y, OP_MATMUL);

    if (!product)
        return false;
    *found = (product_factors){product->inputs[0], product->inputs[1],
                               product->attributes.of_matmul.transpose_b};
    if (!unstack)
        return has_rank_from(found->a, 2) && has_rank_from(found->b, 2);

    const graph_node *stack = graph_made_by(found->a, OP_RESHAPE);
    found->a = stack ? stack->inputs[0] : NULL;
    return stack && has_readers(graph, product->outputs, 1) &&
           has_readers(graph, stack->outputs, 1) && is_grouped(y, product, found->a);
}

/* If y is masked scores, which are the first of two candidates or the second, returns them. A scale
 * that comes later can be moved past a choice, but not past a sum. */
static graph_value *without_mask(const graph_value *y, size_t side, found_scores *found)
{
    const graph_node *sum = graph_made_by(y, OP_ADD);
    const graph_node *choice = graph_made_by(y, OP_WHERE);
    graph_value *scores = NULL;
    found_mask mask = {0};
    double fill = 0;

    if (sum && found->scale == 1) {
        scores = sum->inputs[side];
        mask = (found_mask){sum->inputs[1 - side], {0}, scores};
    } else if (choice && graph_is_number(choice->inputs[2 - side], &fill)) {
        scores = choice->inputs[1 + side];
        mask =
            (found_mask){choice->inputs[0], {side == 1, (float)fill * (float)found->scale}, scores};
    }
    if (!scores || found->mask_count == ATTENTION_MOST_MASKS || !has_rank_from(mask.value, 0))
        return NULL;
    found->masks[found->mask_count++] = mask;
    return scores;
}

/* `sides` has a bit for each mask, which tells on which side of it to look. */
static bool follow_scores(const model_graph *graph, const graph_value *y, unsigned sides,
                          found_scores *found)
{
    *found = (found_scores){.scale = 1};
    for (int step = 0; y && step < MOST_STEPS && has_readers(graph, y, 1); step++) {
        if (find_product(graph, y, &found->product))
            return true;

        const graph_value *unscaled = without_factor(y, &found->scale);
        y = unscaled ? unscaled : without_mask(y, sides >> found->mask_count & 1, found);
    }
    return false;
}

static bool find_scores(const model_graph *graph, const graph_value *y, found_scores *found)
{
    for (unsigned sides = 0; sides < 1u << ATTENTION_MOST_MASKS; sides++)
        if (follow_scores(graph, y, sides, found))
            return true;
    return false;
}

/* If y is x with 0 for each NaN, returns x. */
static graph_value *without_nan_guard(const graph_value *y)
{
    const graph_node *choice = graph_made_by(y, OP_WHERE);
    double truth = 0;

    if (!choice || !graph_holds(choice->inputs[1], 0))
        return NULL;

    graph_value *x = choice->inputs[2];
    const graph_node *test =
        graph_made_by(without_number(choice->inputs[0], OP_XOR, &truth), OP_EQUAL);
    return test && truth == 1 && test->inputs[0] == x && test->inputs[1] == x ? x : NULL;
}

/* The softmax along the last axis that gives these weights and nothing else; or NULL. */
static const graph_node *find_softmax(const model_graph *graph, const graph_value *weights,
                                      uint32_t *guard)
{
    const graph_value *unguarded = without_nan_guard(weights);
    const graph_node *softmax = graph_made_by(unguarded ? unguarded : weights, OP_SOFTMAX);

    if (!softmax || !has_readers(graph, weights, 1) ||
        (unguarded && !has_readers(graph, unguarded, 3)))
        return NULL;
    *guard = unguarded ? GUARD_NAN : GUARD_NONE;

    int32_t axis = softmax->attributes.of_softmax.axis;
    return axis == -1 || axis == softmax->outputs->shape.rank - 1 ? softmax : NULL;
}

/* The size of an operand's last axis, or with `is_other` of the one before. */
static int64_t last_size(const graph_value *x, bool is_other)
{
    return x->shape.dims[x->shape.rank - (is_other ? 2 : 1)];
}

static bool suits_operator(const product_factors *scoring, const product_factors *mixing)
{
    int64_t depth = last_size(scoring->a, false);
    int64_t width = last_size(mixing->b, mixing->transpose_b);
    int64_t keys = last_size(mixing->a, false);

    return depth > 0 && depth <= ATTENTION_MOST_SIZE && width > 0 && width <= ATTENTION_MOST_SIZE &&
           depth == last_size(scoring->b, !scoring->transpose_b) &&
           dims_may_match(keys, last_size(mixing->b, !mixing->transpose_b)) &&
           !(scoring->b->is_constant && scoring->b->shape.rank == 2); /* that is a dense layer */
}

/* Whether expanding to these sizes is sure to leave the scores' shape as it is. */
static bool lies_within(const graph_value *sizes, const tensor_shape *scores)
{
    const int64_t *dims = sizes->data;
    int64_t count = sizes->shape.dims[0];

    for (int back = 1; dims && back <= count; back++)
        if (dims[count - back] != 1 &&
            (back > scores->rank ||
             !dims_are_same(dims[count - back], scores->dims[scores->rank - back])))
            return false;
    return dims != NULL;
}

/* The operator broadcasts, so it can do without the expanding of a mask. */
static graph_value *unexpanded(const found_mask *mask, graph_value **extent)
{
    const graph_node *expand = graph_made_by(mask->value, OP_EXPAND);
    graph_value *sizes = expand ? expand->inputs[1] : NULL;

    if (!expand || !has_rank_from(expand->inputs[0], 0) || sizes->shape.rank != 1 ||
        sizes->shape.dims[0] < 0)
        return mask->value;
    if (lies_within(sizes, &mask->scores->shape))
        return expand->inputs[0];
    if (*extent)
        return mask->value;
    *extent = sizes;
    return expand->inputs[0];
}

static graph_value *add_attention(model_graph *graph, const attention_attributes *attributes,
                                  graph_value *const *inputs)
{
    graph_value *y = graph_add(graph, OP_ATTENTION, attributes, inputs, ATTENTION_INPUT_COUNT);

    return attributes->joins_heads ? graph_transpose(graph, y, heads_first) : y;
}

static graph_value *fuse_products(model_graph *graph, const graph_value *y)
{
    attention_attributes attributes = {.joins_heads = y->shape.rank == RANK};
    graph_value *inputs[ATTENTION_INPUT_COUNT] = {0};
    product_factors mixing;
    found_scores scores;

    if (!find_product(graph, y, &mixing))
        return NULL;

    const graph_node *softmax = find_softmax(graph, mixing.a, &attributes.guard);
    if (!softmax || !find_scores(graph, softmax->inputs[0], &scores) ||
        !suits_operator(&scores.product, &mixing))
        return NULL;

    traced_part parts[] = {trace_part(scores.product.a, false),
                           trace_part(scores.product.b, !scores.product.transpose_b),
                           trace_part(mixing.b, mixing.transpose_b)};
    double scale = scores.scale * parts[ATTENTION_QUERY].scale * parts[ATTENTION_KEY].scale;
    if (!(fabs(scale) >= FLT_MIN && fabs(scale) <= FLT_MAX))
        return NULL;
    attributes.scale = (float)scale;
    graph->origin = softmax->name;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        attributes.parts[i] = parts[i].part;
        inputs[i] = traced_input(graph, &parts[i]);
    }
    if (parts[ATTENTION_VALUE].scale != 1)
        inputs[ATTENTION_VALUE] = graph_with_number(graph, OP_MULTIPLY, inputs[ATTENTION_VALUE],
                                                    parts[ATTENTION_VALUE].scale);
    for (size_t i = 0; i < scores.mask_count; i++) {
        const found_mask *mask = &scores.masks[scores.mask_count - 1 - i];
        attributes.masks[i] = mask->rule;
        inputs[ATTENTION_MASKS + i] = unexpanded(mask, &inputs[ATTENTION_EXTENT]);
    }
    return graph_with_rank(graph, add_attention(graph, &attributes, inputs), y->shape.rank);
}

/* If y tells which rows of a mask are all -inf, returns the mask. */
static const graph_value *without_blind_test(const graph_value *y)
{
    double least = 0;
    const graph_node *best = graph_made_by(without_number(y, OP_EQUAL, &least), OP_REDUCE_MAX);

    return best && least == -INFINITY && best->attributes.of_reduce_max.keep_axes &&
                   graph_holds(graph_node_input(best, 1), -1)
               ? best->inputs[0]
               : NULL;
}

/* Takes in a choice that gives zeros to the queries that may see no key. */
static graph_value *fuse_blind_guard(model_graph *graph, const graph_node *choice)
{
    const graph_node *transpose = graph_made_by(choice->inputs[2], OP_TRANSPOSE);
    const graph_node *node = transpose ? graph_made_by(transpose->inputs[0], OP_ATTENTION) : NULL;
    const graph_value *mask = without_blind_test(choice->inputs[0]);
    graph_value *inputs[ATTENTION_INPUT_COUNT];

    if (!node || !mask || mask != graph_node_input(node, ATTENTION_MASKS) ||
        graph_node_input(node, ATTENTION_MASKS + 1) || !graph_holds(choice->inputs[1], 0) ||
        choice->outputs->shape.rank != RANK || !has_readers(graph, transpose->outputs, 1) ||
        !node->attributes.of_attention.joins_heads || node->attributes.of_attention.guard ||
        node->outputs->uses != 1)
        return NULL;

    attention_attributes attributes = node->attributes.of_attention;
    attributes.guard = GUARD_BLIND;
    graph_copy_inputs(node, inputs, COUNT_OF(inputs));
    graph->origin = node->name;
    return add_attention(graph, &attributes, inputs);
}

graph_value *fuse_attention(model_graph *graph, graph_node *node)
{
    if (node->outputs->type != INGOT_F32 || !has_rank_from(node->outputs, 2))
        return NULL;
    return node->code == OP_WHERE ? fuse_blind_guard(graph, node)
                                  : fuse_products(graph, node->outputs);
}
