/* Recognizes a GRU that is spelled out as a loop over a list of states, as coremltools does with
 * PyTorch's. Such a loop has six products a step, and copies the whole list at each:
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
    const graph_node *start;
    const graph_node *end;
    const graph_value *counter;
    const graph_value *list;
    graph_value *steps;
    graph_value *x;
    const graph_value *rows[SIDE_COUNT]; /* x[i] and list[i] */
    graph_value *weights[SIDE_COUNT][GATE_COUNT];
    graph_value *biases[SIDE_COUNT][GATE_COUNT]; /* NULL for none */
} gru_loop;

static bool equals(const graph_value *value, double expected)
{
    return graph_holds(value, expected) && value->shape.rank <= 1;
}

/* If y is x `code` number, returns x. */
static graph_value *first_operand(const graph_value *y, op_code code, double number)
{
    return equals(graph_operand(y, code, 1), number) ? graph_operand(y, code, 0) : NULL;
}

/* Old networks count in floats. */
static graph_value *uncast(graph_value *y, ingot_type from, ingot_type to)
{
    graph_value *x = graph_operand(y, OP_CAST, 0);

    return x && x->type == from && y->type == to ? x : y;
}

static bool is_from_outside(const gru_loop *loop, const graph_value *value)
{
    return value && (!value->producer || (value->producer != loop->start &&
                                          value->producer->depth <= loop->end->depth));
}

/* If y is x[i], returns x. New programs first wrap a negative index around. */
static graph_value *without_counter(const gru_loop *loop, const graph_value *y)
{
    const graph_node *gather = graph_made_by(first_operand(y, OP_SQUEEZE, 0), OP_GATHER);

    if (!gather || gather->attributes.of_gather.axis != 0 || gather->inputs[0]->shape.rank != 3)
        return NULL;

    graph_value *index = gather->inputs[1];
    const graph_value *is_plain = graph_operand(index, OP_WHERE, 0);
    if (equals(graph_operand(is_plain, OP_LESS_EQUAL, 0), 0) &&
        graph_operand(is_plain, OP_LESS_EQUAL, 1) == loop->counter)
        index = graph_operand(index, OP_WHERE, 1);
    return uncast(index, INGOT_F32, INGOT_I64) == loop->counter ? gather->inputs[0] : NULL;
}

/* If the condition is `count` < steps, returns the steps. */
static graph_value *bound_in(const graph_value *condition, const graph_value **count)
{
    const graph_value *test = graph_operand(condition, OP_RESHAPE, 0);

    *count = graph_operand(test, OP_LESS, 0);
    return uncast(graph_operand(test, OP_LESS, 1), INGOT_I64, INGOT_F32);
}

/* Whether `place` is i + 1, in a loop that counts i from 0 up to a whole number of steps. */
static bool match_count(gru_loop *loop, graph_value *place)
{
    const graph_value *next = NULL;
    const graph_value *first = NULL;
    double steps = 0;

    loop->steps = bound_in(loop->end->inputs[0], &next);
    loop->counter = first_operand(next, OP_ADD, 1);
    if (!loop->counter || loop->counter->producer != loop->start ||
        next != uncast(place, INGOT_F32, INGOT_I64) || !is_from_outside(loop, loop->steps))
        return false;

    ptrdiff_t slot = loop->counter - loop->start->outputs;
    if (loop->end->inputs[slot] != next || loop->counter->shape.rank != 1 ||
        !equals(loop->start->inputs[slot], 0))
        return false;
    if (graph_is_number(loop->steps, &steps))
        return equals(loop->start->inputs[0], true) && steps >= 1 && steps <= INT32_MAX &&
               steps == (int32_t)steps;
    return loop->steps->type == INGOT_I64 &&
           bound_in(loop->start->inputs[0], &first) == loop->steps && equals(first, 0);
}

/* Whether y is that side's row times constant weights, with or without a bias. */
static bool match_product(gru_loop *loop, const graph_value *y, int side, int gate)
{
    graph_value *bias = graph_operand(y, OP_ADD, 1);
    const graph_node *product = graph_made_by(bias ? graph_operand(y, OP_ADD, 0) : y, OP_MATMUL);

    if (!product || !product->attributes.of_matmul.transpose_b ||
        (loop->rows[side] && loop->rows[side] != product->inputs[0]))
        return false;

    graph_value *weights = product->inputs[1];
    const graph_value *first = loop->weights[OF_INPUT][UPDATE];
    loop->rows[side] = product->inputs[0];
    loop->weights[side][gate] = weights;
    loop->biases[side][gate] = bias;
    return weights->is_constant && weights->shape.rank == 2 &&
           (!first || weights->shape.dims[0] == first->shape.dims[0]) &&
           (side == OF_INPUT || weights->shape.dims[1] == weights->shape.dims[0]) &&
           (!bias || (bias->is_constant && bias->shape.rank == 1 &&
                      bias->shape.dims[0] == weights->shape.dims[0]));
}

static bool match_gate(gru_loop *loop, const graph_value *y, int gate)
{
    const graph_value *sum = graph_operand(y, OP_SIGMOID, 0);

    return match_product(loop, graph_operand(sum, OP_ADD, 0), OF_INPUT, gate) &&
           match_product(loop, graph_operand(sum, OP_ADD, 1), OF_STATE, gate);
}

/* If y is 1 - x, returns x. */
static graph_value *complement_of(const graph_value *y)
{
    return equals(graph_operand(y, OP_SUBTRACT, 0), 1)
               ? graph_operand(y, OP_SUBTRACT, 1)
               : first_operand(first_operand(y, OP_ADD, 1), OP_MULTIPLY, -1);
}

/* Whether y is (1 - update) * tanh(product + reset * product) + update * state. */
static bool match_step(gru_loop *loop, const graph_value *y)
{
    const graph_value *taken = graph_operand(y, OP_ADD, 0);
    const graph_value *kept = graph_operand(y, OP_ADD, 1);
    const graph_value *update = graph_operand(kept, OP_MULTIPLY, 0);
    const graph_value *sum = graph_operand(graph_operand(taken, OP_MULTIPLY, 1), OP_TANH, 0);
    const graph_value *recalled = graph_operand(sum, OP_ADD, 1);

    loop->rows[OF_STATE] = graph_operand(kept, OP_MULTIPLY, 1);
    if (!match_gate(loop, update, UPDATE) ||
        !match_gate(loop, graph_operand(recalled, OP_MULTIPLY, 0), RESET) ||
        !match_product(loop, graph_operand(sum, OP_ADD, 0), OF_INPUT, CANDIDATE) ||
        !match_product(loop, graph_operand(recalled, OP_MULTIPLY, 1), OF_STATE, CANDIDATE))
        return false;
    loop->x = without_counter(loop, loop->rows[OF_INPUT]);
    return complement_of(graph_operand(taken, OP_MULTIPLY, 0)) == update &&
           without_counter(loop, loop->rows[OF_STATE]) == loop->list &&
           is_from_outside(loop, loop->x);
}

static bool is_zero_from_row(const graph_value *list, int64_t row)
{
    if (!list->is_constant)
        return equals(graph_operand(list, OP_EXPAND, 0), 0);

    size_t width = (size_t)shape_product(&list->shape, 1, list->shape.rank);
    for (size_t i = (size_t)row * width; i < (size_t)list->shape.dims[0] * width; i++)
        if (element_value(list->type, list->data, i) != 0)
            return false;
    return true;
}

static bool is_zero_after_first(const graph_value *list)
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
    const graph_node *store = graph_made_by(loop->end->inputs[slot], OP_SCATTER_SLICES);
    loop->list = store ? store->inputs[0] : NULL;
    loop->start = graph_made_by(loop->list, OP_LOOP);
    if (!store || !loop->start || loop->start->depth != loop->end->depth ||
        loop->list != &loop->start->outputs[slot] ||
        store->attributes.of_scatter_slices.combine != OP_ADD ||
        !match_count(loop, first_operand(store->inputs[1], OP_UNSQUEEZE, -1)) ||
        !match_step(loop, first_operand(store->inputs[2], OP_UNSQUEEZE, 0)))
        return NULL;

    graph_value *list = loop->start->inputs[slot];
    bool suits = dims_may_match(list->shape.dims[1], loop->x->shape.dims[1]);
    return suits && is_zero_after_first(list) ? list : NULL;
}

static graph_value *joined(model_graph *graph, graph_value *const parts[GATE_COUNT], int64_t hidden)
{
    graph_value *zeros = graph_fill(graph, INGOT_F32, 0, GRAPH_INTEGERS(graph, hidden));
    graph_value *filled[GATE_COUNT];

    for (int gate = 0; gate < GATE_COUNT; gate++)
        filled[gate] = parts[gate] ? parts[gate] : zeros;
    return graph_add(graph, OP_CONCAT, &(axis_attributes){0}, filled, GATE_COUNT);
}

/* The list after the loop. */
static graph_value *run_as_layer(model_graph *graph, const gru_loop *loop, graph_value *list)
{
    int64_t hidden = loop->weights[OF_INPUT][UPDATE]->shape.dims[0];
    graph_value *steps =
        graph_reshape(graph, graph_cast(graph, loop->steps, INGOT_I64), GRAPH_INTEGERS(graph, 1));
    graph_value *initial = graph_slice(graph, list, 0, 0, 1);
    graph_value *results[RECURRENT_RESULTS];
    recurrent_layer layer = {
        .kind = CELL_GRU,
        .hidden = hidden,
        .activations = {{.function = GATE_SIGMOID}, {.function = GATE_TANH}},
        .clip = INFINITY,
        .resets_product = true,
        .initial = {initial},
    };

    layer.weights = joined(graph, loop->weights[OF_INPUT], hidden);
    layer.recurrence = joined(graph, loop->weights[OF_STATE], hidden);
    for (int side = 0; side < SIDE_COUNT; side++)
        layer.biases[side] = joined(graph, loop->biases[side], hidden);
    steps = graph_with_number(graph, OP_MAXIMUM, steps, 0);
    if (!graph_recurrent(graph, &layer, graph_slice_between(graph, loop->x, 0, NULL, steps),
                         results))
        return list;

    graph_value *end = graph_with_number(graph, OP_ADD, steps, 1);
    return GRAPH_CONCAT(graph, 0, initial, results[0],
                        graph_slice_between(graph, list, 0, end, NULL));
}

/* The loop is found from the slice that takes its first state off, since no rule sees a loop. */
graph_value *fuse_recurrence(model_graph *graph, graph_node *node)
{
    gru_loop loop = {0};
    graph_value *list = node->code == OP_SLICE ? match_loop(&loop, node->inputs[0]) : NULL;
    const graph_node *before = node->previous;

    if (!list)
        return NULL;

    graph_value *slice =
        GRAPH_ADD(graph, OP_SLICE, NULL, run_as_layer(graph, &loop, list), node->inputs[1],
                  node->inputs[2], graph_node_input(node, 3), graph_node_input(node, 4));
    for (graph_node *each = before->next, *next = NULL; each != node; each = next) {
        next = each->next;
        if (!op_is_marker(each->code))
            graph_fold(graph, each->outputs);
    }
    return slice;
}
