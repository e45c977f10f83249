/* Custom layers, which the user supplies by their class names. Attributes of the operation say
 * which of its inputs are the layer's inputs, parameters and weights. */
#include <string.h>

#include "formats/coreml/program.h"
#include "formats/graph/custom.h"

static graph_value *as_attribute(mil_operation *op, const char *name, const char *label)
{
    pb_bytes constant = mil_constant_proto(op, name);
    pb_bytes text = mil_string_of(constant);

    if (!constant.size)
        return MIL_UNSUPPORTED(op, "\"%s\" must be a constant", name);
    if (!mil_input_type(op, name).type)
        return graph_string_attribute(op->graph, label, text.data, text.size);
    return graph_attribute(op->graph, label, mil_read_value(op->graph, constant));
}

static pb_bytes names_in(mil_operation *op, const char *list)
{
    return mil_list_items(mil_constant_proto(op, list));
}

/* Appends the operands that a list names. */
static void add_operands(mil_operation *op, const char *list, graph_value **values, size_t *count)
{
    pb_bytes rest = names_in(op, list);
    pb_field item;

    for (size_t i = 0; pb_next_of(&rest, VECTOR_ITEM, &item); i++) {
        pb_bytes text = mil_string_of(item.bytes);
        const char *name = graph_text(op->graph, text.data, text.size);
        char numbered[32] = "";

        text_append(numbered, sizeof numbered, "weights.%zu", i);
        if (strcmp(list, "input_order") == 0)
            values[(*count)++] = mil_input(op, name);
        else
            values[(*count)++] = as_attribute(
                op, name,
                strcmp(list, "weights") ? name : graph_text(op->graph, numbered, strlen(numbered)));
    }
}

static graph_value *lower_custom_operation(mil_operation *op)
{
    static const char *const lists[] = {"input_order", "weights", "parameters"};
    model_graph *graph = op->graph;
    pb_bytes name = mil_text(op, "class_name");
    size_t inputs = pb_count(names_in(op, lists[0]), VECTOR_ITEM);
    size_t count = 0;

    for (size_t i = 0; i < COUNT_OF(lists); i++)
        count += pb_count(names_in(op, lists[i]), VECTOR_ITEM);

    graph_value **values = graph_allocate(graph, count, sizeof(graph_value *));
    graph_value *declared = graph_allocate(graph, op->output_count, sizeof *declared);
    if (!values || !declared)
        return NULL;
    count = 0;
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        add_operands(op, lists[i], values, &count);
    for (size_t i = 0; i < op->output_count; i++) {
        mil_type type = mil_output_type(op, i);
        declared[i] = (graph_value){.type = type.kept ? type.kept : INGOT_F32, .shape = type.shape};
    }

    graph_value *outputs =
        graph_add_custom(graph, &(graph_custom){graph_text(graph, name.data, name.size),
                                                {values, inputs},
                                                {values + inputs, count - inputs},
                                                declared,
                                                op->output_count});
    for (size_t i = 0; outputs && i < op->output_count; i++)
        op->outputs[i] = &outputs[i];
    return op->outputs[0];
}

const mil_lowering custom_operations[] = {
    {"custom_layer", lower_custom_operation, OP_NONE},
    {NULL, NULL, OP_NONE},
};
