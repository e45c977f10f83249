/* Recognizes a GRU that is spelled out as a loop over a list of states, as coremltools does with
 * PyTorch's. Such a loop has six matmuls a step, and copies the whole list at each:
 *
 *     list = [initial, 0, 0, ...];
 *     for (i = 0; i < steps; i++)
 *         list[i + 1] += gru(x[i], list[i]);
 */
#include <math.h>

#include "formats/base/element.h"
#include "formats/graph/composites/recurrent.h"
#include "tools/convert/passes/passes.h"

enum { UPDATE, RESET, CANDIDATE, GATE_COUNT };
enum { OF_INPUT, OF_STATE, SIDE_COUNT };

typedef struct {
    graph_value *weights;
    graph_value *bias; /* or NULL */
} gate_layer;

typedef struct {
    const graph_node *start;
    const graph_node *end;
    graph_value *counter;
    graph_value *list;
    graph_value *steps;
    graph_value *x;
    gate_layer layers[SIDE_COUNT][GATE_COUNT];
} gru_loop;

/* Old networks count in floats. */
static graph_value *uncast(graph_value *y, ingot_type from, ingot_type to)
{
    graph_value *x = NULL;

    return graph_match(y, P_OP(OP_CAST, P_ANY(&x))) && x->type == from && y->type == to ? x : y;
}

static bool is_from_outside(const gru_loop *loop, const graph_value *value)
{
    return !value->producer ||
           (value->producer != loop->start && value->producer->depth <= loop->end->depth);
}

/* If y is x[i], returns x. New programs first wrap a negative index around. */
static graph_value *indexed_by_counter(graph_value *y, void *context)
{
    gru_loop *loop = context;
    graph_value *x = NULL;
    graph_value *i = NULL;
    const graph_pattern *is_plain = P_OP(OP_LESS_EQUAL, P_EQUALS(0), P_SAME(&loop->counter));
    const graph_pattern *index = P_EITHER(P_OP(OP_WHERE, is_plain, P_ANY(&i)), P_ANY(&i));

    return graph_match(y, P_OP(OP_SQUEEZE, P_OP(OP_GATHER, P_ANY(&x), index), P_EQUALS(0))) &&
                   y->producer->inputs[0]->producer->attributes.of_gather.axis == 0 &&
                   x->shape.rank == 3 && uncast(i, INGOT_F32, INGOT_I64) == loop->counter
               ? x
               : NULL;
}

/* If the condition is `count` < steps, returns the steps. */
static graph_value *bound_in(graph_value *condition, const graph_pattern *count)
{
    graph_value *bound = NULL;

    graph_match(condition, P_OP(OP_RESHAPE, P_OP(OP_LESS, count, P_ANY(&bound))));
    return uncast(bound, INGOT_I64, INGOT_F32);
}

/* Whether `place` is i + 1, in a loop that counts i from 0 up to a whole number of steps. */
static bool match_count(gru_loop *loop, graph_value *place)
{
    graph_value *next = NULL;
    double steps = 0;

    loop->steps =
        bound_in(loop->end->inputs[0], P_BIND(&next, P_ADD(P_ANY(&loop->counter), P_EQUALS(1))));
    if (!loop->steps || loop->counter->producer != loop->start ||
        next != uncast(place, INGOT_F32, INGOT_I64) || !is_from_outside(loop, loop->steps))
        return false;

    ptrdiff_t slot = loop->counter - loop->start->outputs;
    if (loop->end->inputs[slot] != next || loop->counter->shape.rank != 1 ||
        !graph_holds(loop->start->inputs[slot], 0))
        return false;
    if (graph_is_number(loop->steps, &steps))
        return graph_holds(loop->start->inputs[0], true) && steps >= 1 && steps <= INT32_MAX &&
               steps == (int32_t)steps;
    return loop->steps->type == INGOT_I64 &&
           bound_in(loop->start->inputs[0], P_EQUALS(0)) == loop->steps;
}

/* If y is x times constant weights [channels, depth], with or without a bias, returns x. */
static graph_value *gate_input(graph_value *y, void *context)
{
    gate_layer *layer = context;
    graph_value *product = NULL;
    const graph_pattern *matmul =
        P_BIND(&product, P_OP(OP_MATMUL, NULL, P_CONSTANT(&layer->weights)));

    layer->bias = NULL;
    return graph_match(y, P_EITHER(P_ADD(matmul, P_CONSTANT(&layer->bias)), matmul)) &&
                   product->producer->attributes.of_matmul.transpose_b &&
                   layer->weights->shape.rank == 2
               ? product->producer->inputs[0]
               : NULL;
}

static bool has_one_hidden_size(const gru_loop *loop)
{
    int64_t hidden = loop->layers[OF_INPUT][UPDATE].weights->shape.dims[0];

    for (int i = 0; i < SIDE_COUNT * GATE_COUNT; i++) {
        const gate_layer *layer = &loop->layers[i / GATE_COUNT][i % GATE_COUNT];
        const int64_t *dims = layer->weights->shape.dims;
        if (dims[0] != hidden || (i / GATE_COUNT == OF_STATE && dims[1] != hidden) ||
            (layer->bias && !shapes_equal(&layer->bias->shape, &(tensor_shape){1, {hidden}})))
            return false;
    }
    return true;
}

#define ROW_OF(p) P_VIA(indexed_by_counter, loop, p)
#define DENSE(side, gate, row) P_VIA(gate_input, &loop->layers[side][gate], row)
#define GATE(gate, x, h) P_OP(OP_SIGMOID, P_ADD(DENSE(OF_INPUT, gate, x), DENSE(OF_STATE, gate, h)))

/* Whether y is z h + (1 - z) tanh(dense(x) + r dense(h)), with the update gate z and reset gate r.
 */
static bool match_step(gru_loop *loop, graph_value *y)
{
    graph_value *update = NULL;
    const graph_pattern *h = ROW_OF(P_SAME(&loop->list));
    const graph_pattern *x = ROW_OF(P_SAME(&loop->x));
    const graph_pattern *z = P_SAME(&update);
    const graph_pattern *kept = P_MUL(P_BIND(&update, GATE(UPDATE, ROW_OF(P_ANY(&loop->x)), h)), h);
    const graph_pattern *recalled = P_MUL(GATE(RESET, x, h), DENSE(OF_STATE, CANDIDATE, h));
    const graph_pattern *candidate = P_OP(OP_TANH, P_ADD(DENSE(OF_INPUT, CANDIDATE, x), recalled));
    const graph_pattern *complement =
        P_EITHER(P_SUB(P_EQUALS(1), z), P_ADD(P_MUL(z, P_EQUALS(-1)), P_EQUALS(1)));

    return graph_match(y, P_ADD(kept, P_MUL(complement, candidate))) && has_one_hidden_size(loop) &&
           is_from_outside(loop, loop->x);
}

static bool is_zero_from_row(graph_value *list, int64_t row)
{
    if (!list->is_constant)
        return graph_match(list, P_OP(OP_EXPAND, P_EQUALS(0)));

    size_t width = (size_t)shape_product(&list->shape, 1, list->shape.rank);
    for (size_t i = (size_t)row * width; i < (size_t)list->shape.dims[0] * width; i++)
        if (element_value(list->type, list->data, i) != 0)
            return false;
    return true;
}

static bool is_zero_after_first(graph_value *list)
{
    const graph_node *join = graph_made_by(list, OP_CONCAT);

    if (!join)
        return is_zero_from_row(list, 1);
    return join->input_count == 2 && join->attributes.of_concat.axis == 0 &&
           join->inputs[0]->shape.dims[0] == 1 && is_zero_from_row(join->inputs[1], 0);
}

/* Whether `result` is the list of such a loop. If so, returns the list as it was before. */
static graph_value *match_loop(gru_loop *loop, const graph_value *result)
{
    loop->end = graph_made_by(result, OP_END_LOOP);
    if (!loop->end || result->uses != 1 || result->type != INGOT_F32)
        return NULL;

    ptrdiff_t slot = result - loop->end->outputs;
    graph_value *stored = loop->end->inputs[slot];
    graph_value *place = NULL;
    graph_value *state = NULL;
    if (!graph_match(stored, P_OP(OP_SCATTER_SLICES, P_BIND(&loop->list, P_OP(OP_LOOP, NULL)),
                                  P_OP(OP_UNSQUEEZE, P_ANY(&place), P_EQUALS(-1)),
                                  P_OP(OP_UNSQUEEZE, P_ANY(&state), P_EQUALS(0)))))
        return NULL;
    loop->start = loop->list->producer;
    if (loop->start->depth != loop->end->depth || loop->list != &loop->start->outputs[slot] ||
        stored->producer->attributes.of_scatter_slices.combine != OP_ADD ||
        !match_count(loop, place) || !match_step(loop, state))
        return NULL;

    graph_value *list = loop->start->inputs[slot];
    bool suits = dims_may_match(list->shape.dims[1], loop->x->shape.dims[1]);
    return suits && is_zero_after_first(list) ? list : NULL;
}

/* Stacks the gates' weights, or their biases. */
static graph_value *joined(model_graph *graph, const gate_layer *layers, bool of_biases)
{
    graph_value *zeros =
        graph_fill(graph, INGOT_F32, 0, GRAPH_INTEGERS(graph, layers->weights->shape.dims[0]));
    graph_value *parts[GATE_COUNT];

    for (int gate = 0; gate < GATE_COUNT; gate++)
        parts[gate] = !of_biases          ? layers[gate].weights
                      : layers[gate].bias ? layers[gate].bias
                                          : zeros;
    return graph_add(graph, OP_CONCAT, &(axis_attributes){0}, parts, GATE_COUNT);
}

/* The list after the loop. */
static graph_value *run_as_layer(model_graph *graph, const gru_loop *loop, graph_value *list)
{
    graph_value *steps =
        graph_reshape(graph, graph_cast(graph, loop->steps, INGOT_I64), GRAPH_INTEGERS(graph, 1));
    graph_value *initial = graph_slice(graph, list, 0, 0, 1);
    graph_value *results[RECURRENT_RESULTS];
    recurrent_layer layer = {
        .kind = CELL_GRU,
        .hidden = loop->layers[OF_INPUT][UPDATE].weights->shape.dims[0],
        .activations = {{.function = GATE_SIGMOID}, {.function = GATE_TANH}},
        .clip = INFINITY,
        .resets_product = true,
        .initial = {initial},
    };

    layer.weights = joined(graph, loop->layers[OF_INPUT], false);
    layer.recurrence = joined(graph, loop->layers[OF_STATE], false);
    for (int side = 0; side < SIDE_COUNT; side++)
        layer.biases[side] = joined(graph, loop->layers[side], true);
    steps = graph_with_number(graph, OP_MAXIMUM, steps, 0);
    if (!graph_recurrent(graph, &layer, graph_slice_between(graph, loop->x, 0, NULL, steps),
                         results))
        return list;

    graph_value *end = graph_with_number(graph, OP_ADD, steps, 1);
    return GRAPH_CONCAT(graph, 0, initial, results[0],
                        graph_slice_between(graph, list, 0, end, NULL));
}

/* Replaces the slice that takes the initial state off the list. The loop then dies unread. */
static graph_value *fuse_gru_loop(model_graph *graph, graph_node *node)
{
    gru_loop loop = {0};
    graph_value *list = node->code == OP_SLICE ? match_loop(&loop, node->inputs[0]) : NULL;
    const graph_node *before = node->previous;

    if (!list)
        return NULL;

    graph_value *slice = graph_add_with(graph, node, 0, run_as_layer(graph, &loop, list));
    for (graph_node *each = before->next, *next = NULL; each != node; each = next) {
        next = each->next;
        if (!op_is_marker(each->code))
            graph_fold(graph, each->outputs);
    }
    return slice;
}

PASS_OF_RULE(fuse_recurrence, fuse_gru_loop)
