/* An operation's operands. */
#include "formats/base/element.h"
#include "formats/coreml/program/program.h"
#include "formats/source/inventory.h"

graph_value *mil_variable(program_scope *scope, pb_bytes name)
{
    model_graph *graph = scope->graph;
    name_binding *variable = names_find(&scope->variables, name);

    if (graph->status != INGOT_OK)
        return &graph->broken;
    if (!variable)
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "nothing before it defines \"%.*s\"",
                          PB_SHOW(name));
    if (!variable->value)
        variable->value = graph_count_parameters(graph, mil_read_value(graph, variable->proto));
    if (graph->status != INGOT_OK)
        report_prepend(graph->error, "constant \"%.*s\": ", PB_SHOW(name));
    return variable->value;
}

static pb_bytes argument_of(const mil_operation *op, const char *name)
{
    return pb_lookup(op->proto, OPERATION_INPUT, pb_text(name));
}

static pb_bytes binding_of(const mil_operation *op, const char *name)
{
    return pb_find(argument_of(op, name), ARGUMENT_BINDING).bytes;
}

pb_bytes mil_input_name(const mil_operation *op, const char *name)
{
    return pb_find(binding_of(op, name), BINDING_NAME).bytes;
}

pb_bytes mil_result_name(pb_bytes operation)
{
    return pb_find(pb_nth(operation, OPERATION_OUTPUT, 0), VARIABLE_NAME).bytes;
}

bool mil_is_among(pb_bytes type, const char *const *types)
{
    while (*types && !pb_is(type, *types))
        types++;
    return *types != NULL;
}

static pb_bytes sole_binding(mil_operation *op, const char *name)
{
    size_t count = pb_count(argument_of(op, name), ARGUMENT_BINDING);

    mil_ask(op, name);
    if (count > 1)
        (void)MIL_INVALID(op, "\"%s\" takes one value, and has %zu", name, count);
    return binding_of(op, name);
}

pb_bytes mil_constant_proto(mil_operation *op, const char *name)
{
    pb_bytes binding = sole_binding(op, name);
    const name_binding *variable = names_find(&op->scope->variables, mil_input_name(op, name));

    if (!binding.size)
        return pb_lookup(op->proto, OPERATION_ATTRIBUTE, pb_text(name));
    if (pb_find(binding, BINDING_VALUE).number)
        return pb_find(binding, BINDING_VALUE).bytes;
    return variable && variable->is_constant ? variable->proto : (pb_bytes){0};
}

static graph_value *bound_value(mil_operation *op, pb_bytes binding)
{
    pb_field literal = pb_find(binding, BINDING_VALUE);
    graph_value *x = literal.number ? mil_read_value(op->graph, literal.bytes)
                                    : mil_variable(op->scope, pb_find(binding, BINDING_NAME).bytes);

    if (x->shape.rank == RANK_UNKNOWN)
        return MIL_UNSUPPORTED(op, "the ranks of its inputs must be known while converting");
    return x;
}

graph_value *mil_optional(mil_operation *op, const char *name)
{
    pb_bytes binding = sole_binding(op, name);

    if (binding.size)
        return bound_value(op, binding);

    pb_bytes attribute = mil_constant_proto(op, name);
    return attribute.size ? mil_read_value(op->graph, attribute) : NULL;
}

graph_value *mil_input(mil_operation *op, const char *name)
{
    graph_value *x = mil_optional(op, name);

    return x ? x : MIL_INVALID(op, "its input \"%s\" is missing", name);
}

graph_value *mil_input_as(mil_operation *op, const char *name, ingot_type type)
{
    return graph_cast(op->graph, mil_input(op, name), type);
}

graph_value *mil_optional_as(mil_operation *op, const char *name, ingot_type type)
{
    graph_value *x = mil_optional(op, name);

    return x ? graph_cast(op->graph, x, type) : NULL;
}

value_list mil_inputs(mil_operation *op, const char *name)
{
    pb_bytes rest = argument_of(op, name);
    graph_value **items =
        graph_allocate(op->graph, pb_count(rest, ARGUMENT_BINDING), sizeof(graph_value *));
    size_t count = 0;

    if (rest.size) /* it cannot be an attribute */
        mil_ask(op, name);
    for (pb_field binding; items && pb_next_of(&rest, ARGUMENT_BINDING, &binding);)
        items[count++] = bound_value(op, binding.bytes);
    return (value_list){items, count};
}

double mil_real(mil_operation *op, const char *name, double fallback)
{
    graph_value *x = mil_optional(op, name);

    if (x && !graph_is_number(x, &fallback))
        (void)MIL_UNSUPPORTED(op, "\"%s\" must be one constant number", name);
    return fallback;
}

static int32_t narrow_operand(mil_operation *op, const char *name, double number)
{
    if (number >= INT32_MIN && number <= INT32_MAX)
        return (int32_t)number;
    (void)MIL_INVALID(op, "\"%s\" is out of range", name);
    return 0;
}

int32_t mil_int(mil_operation *op, const char *name, int32_t fallback)
{
    return narrow_operand(op, name, mil_real(op, name, fallback));
}

bool mil_flag(mil_operation *op, const char *name, bool fallback)
{
    return mil_real(op, name, fallback) != 0;
}

size_t mil_int32s(mil_operation *op, const char *name, int32_t *values, size_t capacity)
{
    graph_value *x = mil_optional(op, name);
    const void *data = x ? graph_data(op->graph, x) : NULL;
    size_t count = data ? graph_element_count(x) : 0;

    if (x && (!data || count > capacity)) {
        (void)MIL_UNSUPPORTED(op, "\"%s\" must be a constant of at most %zu numbers", name,
                              capacity);
        return 0;
    }
    for (size_t i = 0; i < count; i++)
        values[i] = narrow_operand(op, name, element_value(x->type, data, i));
    return count;
}

pb_bytes mil_text(mil_operation *op, const char *name)
{
    pb_bytes constant = mil_constant_proto(op, name);

    if (!constant.size && binding_of(op, name).size)
        (void)MIL_UNSUPPORTED(op, "\"%s\" must be a constant", name);
    return mil_string_of(constant);
}

static bool is_word(pb_bytes text, const char *word)
{
    size_t same = 0;

    while (same < text.size && word[same] && (text.data[same] | 0x20) == (word[same] | 0x20))
        same++;
    return same == text.size && !word[same];
}

uint32_t mil_choice(mil_operation *op, const char *name, const char *const *choices)
{
    pb_bytes text = mil_text(op, name);

    for (uint32_t i = 0; choices[i]; i++)
        if (!text.size || is_word(text, choices[i]))
            return i;
    (void)MIL_UNSUPPORTED(op, "%s = \"%.*s\" is not supported", name, PB_SHOW(text));
    return 0;
}

mil_type mil_next_output_type(mil_operation *op, pb_bytes *rest)
{
    pb_field output;

    if (!pb_next_of(rest, OPERATION_OUTPUT, &output))
        return (mil_type){0};
    return mil_read_type(op->graph, pb_find(output.bytes, VARIABLE_TYPE).bytes);
}

mil_type mil_output_type(mil_operation *op)
{
    pb_bytes rest = op->proto;

    return mil_next_output_type(op, &rest);
}

mil_type mil_input_type(mil_operation *op, const char *name)
{
    pb_bytes constant = mil_constant_proto(op, name);
    const name_binding *variable = names_find(&op->scope->variables, mil_input_name(op, name));

    if (!constant.size && variable)
        return mil_read_type(op->graph, variable->proto);
    return mil_read_type(op->graph, pb_find(constant, VALUE_TYPE).bytes);
}

graph_value *mil_adopt_sizes(graph_value *value, const mil_type *type)
{
    for (int axis = 0; axis < type->shape.rank && value->shape.rank == type->shape.rank; axis++)
        if (value->producer && !type->is_list && value->shape.dims[axis] < 0 &&
            type->shape.dims[axis] >= 0)
            value->shape.dims[axis] = type->shape.dims[axis];
    return value;
}
