/* Custom layers, which the user supplies by their class names. Attributes of the operation say
 * which of its inputs are the layer's inputs, parameters and weights. */
#include "formats/coreml/program/program.h"
#include "formats/graph/composites/control.h"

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

/* NULL at the end of the list. */
static const char *next_name(model_graph *graph, pb_bytes *rest)
{
    pb_field item;

    if (!pb_next_of(rest, VECTOR_ITEM, &item))
        return NULL;

    pb_bytes name = mil_string_of(item.bytes);
    return graph_text(graph, name.data, name.size);
}

static value_list inputs_of(mil_operation *op)
{
    pb_bytes names = names_in(op, "input_order");
    graph_value **items =
        graph_allocate(op->graph, pb_count(names, VECTOR_ITEM), sizeof(graph_value *));
    size_t count = 0;

    for (const char *name; items && (name = next_name(op->graph, &names));)
        items[count++] = mil_input(op, name);
    return (value_list){items, count};
}

static value_list attributes_of(mil_operation *op)
{
    model_graph *graph = op->graph;
    pb_bytes weights = names_in(op, "weights");
    pb_bytes parameters = names_in(op, "parameters");
    size_t most = pb_count(weights, VECTOR_ITEM) + pb_count(parameters, VECTOR_ITEM);
    graph_value **items = graph_allocate(graph, most, sizeof(graph_value *));
    size_t count = 0;

    for (const char *name; items && (name = next_name(graph, &weights)); count++)
        items[count] = as_attribute(op, name, custom_weights_name(graph, count));
    for (const char *name; items && (name = next_name(graph, &parameters)); count++)
        items[count] = as_attribute(op, name, name);
    return (value_list){items, count};
}

static graph_value *lower_custom_operation(mil_operation *op)
{
    model_graph *graph = op->graph;
    pb_bytes name = mil_text(op, "class_name");
    value_list inputs = inputs_of(op);
    value_list attributes = attributes_of(op);
    graph_value *declared = graph_allocate(graph, op->output_count, sizeof *declared);
    pb_bytes rest = op->proto;

    if (!declared)
        return NULL;
    for (size_t i = 0; i < op->output_count; i++) {
        mil_type type = mil_next_output_type(op, &rest);
        declared[i] = (graph_value){.type = type.kept ? type.kept : INGOT_F32, .shape = type.shape};
    }

    graph_value *outputs =
        graph_add_custom(graph, &(graph_custom){graph_text(graph, name.data, name.size), inputs,
                                                attributes, declared, op->output_count});
    for (size_t i = 0; outputs && i < op->output_count; i++)
        op->outputs[i] = &outputs[i];
    return op->outputs[0];
}

const mil_lowering custom_operations[] = {
    {"custom_layer", lower_custom_operation, OP_NONE},
    {NULL, NULL, OP_NONE},
};
