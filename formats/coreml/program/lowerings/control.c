/* Branches, loops, states, and a classifier's last step. */
#include "formats/graph/composites/control.h"
#include "formats/coreml/program/program.h"

static graph_value *take_results(mil_operation *op, graph_value *results)
{
    pb_bytes rest = op->proto;

    for (size_t i = 0; results && i < op->output_count; i++) {
        mil_type type = mil_next_output_type(op, &rest);
        op->outputs[i] = mil_adopt_sizes(&results[i], &type);
    }
    return op->outputs[0];
}

static graph_value *lower_cond(mil_operation *op)
{
    graph_value **results = op->outputs;

    graph_if(op->graph, mil_input_as(op, "pred", INGOT_BOOL));
    mil_lower_block(op, 0, (value_list){0}, results, op->output_count);

    const graph_node *first = graph_else(op->graph, results, op->output_count);
    mil_lower_block(op, 1, (value_list){0}, results, op->output_count);
    return take_results(op, graph_end_if(op->graph, first, results));
}

/* The condition is lowered twice: before the first turn, and at the end of each. */
static graph_value *lower_while_loop(mil_operation *op)
{
    enum { CONDITION, BODY };
    value_list initial = mil_inputs(op, "loop_vars");
    graph_loop loop = {.initial = initial.items, .carried_count = initial.count};
    graph_value **values = graph_allocate(op->graph, 2 * initial.count, sizeof(graph_value *));
    graph_value *goes_on = NULL;

    if (op->output_count != initial.count)
        return MIL_INVALID(op, "it has %zu variables, but %zu outputs", initial.count,
                           op->output_count);
    mil_lower_block(op, CONDITION, initial, &loop.condition, 1);
    if (!values || !graph_begin_loop(op->graph, &loop))
        return NULL;

    graph_value **next = values + initial.count;
    pb_bytes body = pb_nth(op->proto, OPERATION_BLOCK, BODY);
    pb_field input;
    for (size_t i = 0; i < initial.count; i++) {
        pb_bytes declared = pb_next_of(&body, BLOCK_INPUT, &input) ? input.bytes : (pb_bytes){0};
        mil_type type = mil_read_type(op->graph, pb_find(declared, VARIABLE_TYPE).bytes);
        values[i] = mil_adopt_sizes(&loop.carried[i], &type);
    }
    mil_lower_block(op, BODY, (value_list){values, initial.count}, next, initial.count);
    mil_lower_block(op, CONDITION, (value_list){next, initial.count}, &goes_on, 1);
    return take_results(op, graph_end_loop(op->graph, &loop, goes_on, next));
}

static graph_value *lower_read_state(mil_operation *op)
{
    return mil_input(op, "input");
}

static graph_value *lower_write_state(mil_operation *op)
{
    graph_value *old = mil_input(op, "input");
    name_binding *state = names_find(&op->scope->variables, mil_input_name(op, "input"));

    if (op->graph->depth)
        return MIL_UNSUPPORTED(op, "a state cannot be written inside a branch or a loop");
    if (!state)
        return MIL_INVALID(op, "it names no state");
    return state->value = mil_input_as(op, "data", old->type);
}

static class_list listed_classes(model_graph *graph, pb_bytes items)
{
    size_t count = pb_count(items, VECTOR_ITEM);
    const char **labels = graph_allocate(graph, count, sizeof *labels);
    int64_t *numbers = graph_allocate(graph, count, sizeof *numbers);
    bool are_numbers =
        mil_read_type(graph, pb_find(pb_find(items, VECTOR_ITEM).bytes, VALUE_TYPE).bytes).type;
    pb_field item;

    if (!numbers)
        return (class_list){0};
    for (size_t i = 0; pb_next_of(&items, VECTOR_ITEM, &item); i++) {
        pb_bytes text = mil_string_of(item.bytes);
        graph_value *number = are_numbers ? mil_read_value(graph, item.bytes) : NULL;
        labels[i] = graph_text(graph, text.data, text.size);
        if (number && number->type == INGOT_I64 && graph_value_bytes(number) &&
            graph_data(graph, number))
            numbers[i] = *(const int64_t *)number->data;
    }
    return are_numbers ? numbered_classes(graph, graph_integers(graph, numbers, count))
                       : (class_list){{labels, count}, NULL};
}

/* Its outputs are not tensors, so they go straight to the model's. */
static graph_value *lower_classify(mil_operation *op)
{
    class_list classes =
        listed_classes(op->graph, mil_list_items(mil_constant_proto(op, "classes")));
    graph_value *scores = mil_input(op, "probabilities");

    if (op->graph->depth)
        return MIL_INVALID(op, "it is inside a branch or a loop");
    give_classes(op->scope->stage, &classes, scores);
    op->scope->has_classes = true;
    for (size_t i = 0; i < op->output_count; i++)
        op->outputs[i] = scores;
    return scores;
}

const mil_lowering control_operations[] = {
    {"classify", lower_classify, OP_NONE},       {"cond", lower_cond, OP_NONE},
    {"read_state", lower_read_state, OP_NONE},   {"while_loop", lower_while_loop, OP_NONE},
    {"write_state", lower_write_state, OP_NONE}, {NULL, NULL, OP_NONE},
};
