/* A list is one tensor, [length, element...], with zeros where nothing was written. Until the first
 * write, an element's sizes that are symbols are 0. */
#include "formats/coreml/program/operation.h"

static graph_value *zeros_of(model_graph *graph, ingot_type type, graph_value *length,
                             graph_value *element)
{
    return graph_fill(graph, type, 0, GRAPH_CONCAT(graph, 0, length, element));
}

static graph_value *lower_make_list(mil_operation *op)
{
    model_graph *graph = op->graph;
    mil_type element = mil_output_type(op);
    graph_value *length = mil_optional_as(op, "init_length", INGOT_I64);

    if (!element.is_list || !element.kept)
        return MIL_UNSUPPORTED(op, "it must make a list of tensors of numbers");
    for (int axis = 0; axis < element.shape.rank; axis++)
        if (element.shape.dims[axis] < 0)
            element.shape.dims[axis] = 0;
    length =
        length ? graph_reshape(graph, length, GRAPH_INTEGERS(graph, 1)) : GRAPH_INTEGERS(graph, 1);
    return zeros_of(graph, element.kept, length,
                    graph_integers(graph, element.shape.dims, (size_t)element.shape.rank));
}

static graph_value *lower_list_length(mil_operation *op)
{
    return graph_size(op->graph, mil_input(op, "ls"), 0);
}

static graph_value *take_elements(mil_operation *op, graph_value *indices)
{
    mil_type type = mil_output_type(op);

    return mil_adopt_sizes(graph_binary(op->graph, OP_GATHER, mil_input(op, "ls"), indices), &type);
}

static graph_value *lower_list_read(mil_operation *op)
{
    graph_value *index = mil_input_as(op, "index", INGOT_I64);

    return take_elements(op, graph_as_scalar(op->graph, index));
}

static graph_value *lower_list_gather(mil_operation *op)
{
    return take_elements(op, graph_as_vector(op->graph, mil_input_as(op, "indices", INGOT_I64)));
}

/* Gives the list room for these indices, and the sizes of these elements. Appending is done in
 * place, so this costs only what it adds. */
static graph_value *grown(model_graph *graph, graph_value *list, graph_value *indices,
                          graph_value *element)
{
    graph_value *length = graph_sizes(graph, list, 0, 1);
    graph_value *ends =
        GRAPH_CONCAT(graph, 0, length, graph_with_number(graph, OP_ADD, indices, 1));
    graph_value *needed = graph_reduce(graph, OP_REDUCE_MAX, ends, NULL, true);
    /* All the rows; or none, while they are empty. */
    graph_value *kept =
        graph_binary(graph, OP_MINIMUM, length, graph_size_product(graph, list, 0, INT64_MAX));
    graph_value *added =
        zeros_of(graph, list->type, graph_binary(graph, OP_SUBTRACT, needed, kept), element);

    list = graph_reshape(graph, list, GRAPH_CONCAT(graph, 0, kept, element));
    return graph_binary(graph, OP_APPEND, list, added);
}

static graph_value *put_elements(mil_operation *op, const char *where, graph_value *values)
{
    model_graph *graph = op->graph;
    graph_value *indices = graph_as_vector(graph, mil_input_as(op, where, INGOT_I64));
    graph_value *list =
        grown(graph, mil_input(op, "ls"), indices, graph_sizes(graph, values, 1, INT64_MAX));

    return GRAPH_ADD(graph, OP_SCATTER_SLICES, NULL, list,
                     graph_binary(graph, OP_UNSQUEEZE, indices, GRAPH_INTEGERS(graph, 1)),
                     graph_cast(graph, values, list->type));
}

static graph_value *lower_list_write(mil_operation *op)
{
    graph_value *value = mil_input(op, "value");

    return put_elements(op, "index", graph_with_rank(op->graph, value, value->shape.rank + 1));
}

static graph_value *lower_list_scatter(mil_operation *op)
{
    return put_elements(op, "indices", mil_input(op, "value"));
}

const mil_lowering list_operations[] = {
    {"list_gather", lower_list_gather, OP_NONE},
    {"list_length", lower_list_length, OP_NONE},
    {"list_read", lower_list_read, OP_NONE},
    {"list_scatter", lower_list_scatter, OP_NONE},
    {"list_write", lower_list_write, OP_NONE},
    {"make_list", lower_make_list, OP_NONE},
    {NULL, NULL, OP_NONE},
};
