/* Resource variables, whose handle is a constant: the index of their state. And circular buffers.
 */
#include "formats/tflite/subgraph.h"
#include "formats/wire/flexbuffer.h"

static graph_value *lower_handle(tflite_node *node)
{
    const tflite_state *state = tflite_output_tensor(node, 0)->state;

    if (!state)
        return TFLITE_INVALID(node, "it has no output");
    return graph_number(node->graph, INGOT_I32, (double)(state - node->importer->states));
}

static tflite_state *handled_state(tflite_node *node)
{
    double index = 0;

    if (graph_is_number(tflite_input(node, 0), &index) && index >= 0 &&
        index < (double)node->importer->state_count)
        return &node->importer->states[(size_t)index];
    (void)TFLITE_UNSUPPORTED(node, "its variable must be known while converting");
    return NULL;
}

static graph_value *lower_read(tflite_node *node)
{
    tflite_state *state = handled_state(node);

    return state ? tflite_read_state(node->importer, state) : &node->graph->broken;
}

static graph_value *lower_assign(tflite_node *node)
{
    tflite_state *state = handled_state(node);

    if (state)
        tflite_write_state(node->importer, state, tflite_input(node, 1));
    return NULL;
}

/* The output is a state that holds the last inputs along axis 1. TFLite Micro can also stop all but
 * every nth run there. Without options it does so, but for three lengths. */
static graph_value *lower_circular_buffer(tflite_node *node)
{
    model_graph *graph = node->graph;
    const tflite_tensor *buffer = tflite_output_tensor(node, 0);
    fb_vector options = node->source->custom_options;
    double period = flex_number(flex_root(options.data, options.count), "cycles_max", 0);
    int64_t slots = buffer->shape.dims[1];

    tflite_expect_keys(node, (const char *[]){"cycles_max", NULL});
    if (!buffer->state || (period > 0 ? period != 1 : slots != 5 && slots != 13 && slots != 25))
        return TFLITE_UNSUPPORTED(node, "only a buffer with cycles_max = 1 is supported");

    graph_value *kept =
        graph_slice(graph, tflite_read_state(node->importer, buffer->state), 1, 1, INT64_MAX);
    graph_value *y = GRAPH_CONCAT(graph, 1, kept, tflite_input(node, 0));
    tflite_write_state(node->importer, buffer->state, y);
    return y;
}

const tflite_lowering tflite_variable_lowerings[] = {
    {BUILTIN_VAR_HANDLE, lower_handle, OP_NONE, OPERANDS_AS_GIVEN},
    {BUILTIN_READ_VARIABLE, lower_read, OP_NONE, OPERANDS_AS_GIVEN},
    {BUILTIN_ASSIGN_VARIABLE, lower_assign, OP_NONE, OPERANDS_AS_GIVEN},
    {BUILTIN_CIRCULAR_BUFFER, lower_circular_buffer, OP_NONE, OPERANDS_AS_GIVEN},
    {0},
};
