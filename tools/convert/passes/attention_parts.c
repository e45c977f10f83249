#include "tools/convert/passes/attention_parts.h"

#include <string.h>

#include "tools/convert/passes/passes.h"

enum { MOST_STEPS = 8 };

static bool has_order(const transpose_attributes *order, int rank, const uint8_t *expected)
{
    return order->rank == rank && memcmp(order->order, expected, (size_t)rank) == 0;
}

/* If y is x transposed by that order, returns x. */
static graph_value *transposed_by(graph_value *y, void *order)
{
    const transpose_attributes *expected = order;
    const graph_node *node = graph_made_by(y, OP_TRANSPOSE);

    return node && has_order(&node->attributes.of_transpose, expected->rank, expected->order)
               ? node->inputs[0]
               : NULL;
}

/* Whether a reshape from one shape to the other keeps each matrix of the last two axes. */
static bool keeps_matrices(const tensor_shape *a, const tensor_shape *b)
{
    return dims_are_same(a->dims[a->rank - 1], b->dims[b->rank - 1]) &&
           dims_are_same(a->dims[a->rank - 2], b->dims[b->rank - 2]);
}

/* One exporter swaps the last two of four axes by way of three. */
static graph_value *without_flat_flip(graph_value *y)
{
    transpose_attributes flip = {{0, 2, 1}, 3};
    graph_value *flat = NULL;
    graph_value *x = NULL;
    const graph_pattern *flattened = P_BIND(&flat, P_OP(OP_RESHAPE, P_ANY(&x)));

    if (!graph_match(y, P_OP(OP_RESHAPE, P_VIA(transposed_by, &flip, flattened))) ||
        y->shape.rank != 4 || flat->shape.rank != 3 || x->shape.rank != 4)
        return NULL;
    return keeps_matrices(&x->shape, &flat->shape) &&
                   keeps_matrices(&y->producer->inputs[0]->shape, &y->shape) &&
                   dims_are_same(x->shape.dims[1], y->shape.dims[1])
               ? x
               : NULL;
}

/* Goes back past one scale or transpose, if there is one. */
static bool step_back(traced_part *traced)
{
    graph_value *x = without_flat_flip(traced->x);
    const uint8_t *order = x ? (const uint8_t[]){0, 1, 3, 2} : (const uint8_t[]){0, 1, 2, 3};
    double factor = 1;

    if (graph_match(traced->x, P_OP(OP_TRANSPOSE, P_ANY(&x))))
        order = traced->x->producer->attributes.of_transpose.order;
    graph_match(traced->x, P_SCALED(&factor, P_ANY(&x)));
    if (!x || x->shape.rank != traced->order.rank)
        return false;
    for (int axis = 0; axis < traced->order.rank; axis++)
        traced->order.order[axis] = order[traced->order.order[axis]];
    traced->x = x;
    traced->scale *= factor;
    return true;
}

/* If y is [batch, token, features] with the features split into more axes, returns that. The count
 * of elements stays, so one of the first two sizes answers for the other. */
static graph_value *without_split(graph_value *y)
{
    graph_value *x = NULL;
    size_t features = 0;

    if (!graph_match(y, P_OP(OP_RESHAPE, P_ANY(&x))) || x->shape.rank != 3 || y->shape.rank < 4)
        return NULL;

    tensor_shape rest = shape_of(y->shape.rank - 2, y->shape.dims + 2);
    return shape_count(&rest, &features) && features <= INT32_MAX &&
                   x->shape.dims[2] == (int64_t)features &&
                   (dims_are_same(x->shape.dims[0], y->shape.dims[0]) ||
                    dims_are_same(x->shape.dims[1], y->shape.dims[1]))
               ? x
               : NULL;
}

/* If y is a slice of x along that axis, with no gaps, returns x and where the slice starts. */
static graph_value *without_slice(const graph_value *y, int axis, double *start)
{
    const graph_node *slice = graph_made_by(y, OP_SLICE);
    double along = 0;
    double step = 1;

    if (!slice || !graph_is_number(slice->inputs[1], start) || *start < 0 ||
        (graph_node_input(slice, 3) && !graph_is_number(slice->inputs[3], &along)) ||
        (graph_node_input(slice, 4) && !graph_is_number(slice->inputs[4], &step)))
        return NULL;

    graph_value *x = slice->inputs[0];
    return step == 1 && (along == axis || along == axis - x->shape.rank) &&
                   x->shape.rank == y->shape.rank && x->shape.dims[axis] <= INT32_MAX &&
                   *start + (double)y->shape.dims[axis] <= (double)x->shape.dims[axis]
               ? x
               : NULL;
}

/* If y is x[index], returns x. */
static graph_value *without_index(graph_value *y, double *index)
{
    graph_value *x = NULL;

    if (graph_match(y, P_OP(OP_GATHER, P_ANY(&x), P_SCALAR(index))))
        return y->producer->attributes.of_gather.axis == 0 ? x : NULL;
    return graph_match(y, P_OP(OP_SQUEEZE, P_ANY(&x), P_EQUALS(0))) ? without_slice(x, 0, index)
                                                                    : NULL;
}

static attention_part heads_of(const tensor_shape *shape, int head_axis)
{
    int64_t heads = shape->dims[head_axis];
    int64_t size = shape->dims[3];

    if (heads < 1 || heads > INT32_MAX || size < 1 || size > ATTENTION_MOST_SIZE)
        return (attention_part){0};
    return (attention_part){(int32_t)heads, (int32_t)size, 0};
}

/* For x as [batch, token, head, element]. */
static void trace_joined_heads(traced_part *traced)
{
    graph_value *features = without_split(traced->x);
    double first = 0;

    traced->part = heads_of(&traced->x->shape, 2);
    if (!traced->part.heads || !features)
        return;

    graph_value *whole = without_slice(features, 2, &first);
    traced->x = whole ? whole : features;
    traced->part.first = whole ? (int32_t)first : 0;
}

/* For x as [batch, head, token, element], which may be one of several that a layer made at once. */
static void trace_stacked_heads(traced_part *traced)
{
    double index = 0;
    graph_value *stack = without_index(traced->x, &index);
    graph_value *split =
        stack ? transposed_by(stack, &(transpose_attributes){{2, 0, 3, 1, 4}, 5}) : NULL;
    graph_value *features = split ? without_split(split) : NULL;
    attention_part part = heads_of(&traced->x->shape, 1);

    if (features && part.heads && index >= 0 && index < (double)split->shape.dims[2] &&
        part.heads == split->shape.dims[3] && part.size == split->shape.dims[4]) {
        part.first = (int32_t)index * part.heads * part.size;
        traced->x = features;
        traced->part = part;
    }
}

traced_part trace_part(graph_value *x, bool is_flipped)
{
    int rank = x->shape.rank;
    traced_part traced = {.x = x, .order = {{0, 1, 2, 3}, rank}, .scale = 1};

    if (is_flipped) {
        traced.order.order[rank - 2] = (uint8_t)(rank - 1);
        traced.order.order[rank - 1] = (uint8_t)(rank - 2);
    }
    for (int steps = 0; steps < MOST_STEPS && step_back(&traced);)
        steps++;
    if (has_order(&traced.order, 4, (uint8_t[]){0, 2, 1, 3}))
        trace_joined_heads(&traced);
    else if (has_order(&traced.order, 4, (uint8_t[]){0, 1, 2, 3}))
        trace_stacked_heads(&traced);
    return traced;
}

graph_value *traced_input(model_graph *graph, const traced_part *traced)
{
    return traced->part.heads ? traced->x : graph_transpose(graph, traced->x, traced->order);
}
