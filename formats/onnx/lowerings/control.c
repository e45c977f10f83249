/* If, Loop and Scan. */
#include "formats/graph/composites/control.h"
#include "formats/onnx/node.h"

static graph_value *lower_if(onnx_node *node)
{
    graph_value *condition = onnx_input(node, 0);
    size_t count = node->output_count;
    double is_true = 0;

    if (graph_is_number(condition, &is_true)) {
        onnx_attribute(node, is_true != 0 ? "else_branch" : "then_branch"); /* never taken */
        onnx_lower_subgraph(node, is_true != 0 ? "then_branch" : "else_branch", (value_list){0},
                            node->outputs, count);
        return node->outputs[0];
    }
    graph_if(node->graph, condition);
    onnx_lower_subgraph(node, "then_branch", (value_list){0}, node->outputs, count);

    const graph_node *first = graph_else(node->graph, node->outputs, count);
    onnx_lower_subgraph(node, "else_branch", (value_list){0}, node->outputs, count);
    return onnx_take_outputs(node, graph_end_if(node->graph, first, node->outputs));
}

/* The body takes the index, the condition and the carried values, and gives a condition first. */
static graph_value *lower_loop(onnx_node *node)
{
    enum { TRIPS, CONDITION, CARRIED };
    model_graph *graph = node->graph;
    value_list initial = onnx_inputs_from(node, CARRIED);
    size_t carried = initial.count;
    size_t results = size_max(onnx_subgraph_outputs(node, "body"), 1) - 1;
    graph_loop loop = {.trips = onnx_optional(node, TRIPS),
                       .condition = onnx_optional(node, CONDITION),
                       .initial = initial.items,
                       .carried_count = carried,
                       .stacked_count = results - carried};

    if (results < carried || results < node->output_count)
        return ONNX_INVALID(node, "its body has too few outputs");
    loop.declared = onnx_subgraph_shapes(node, "body", 1 + carried, loop.stacked_count);

    graph_value **inputs = graph_allocate(graph, CARRIED + carried, sizeof(graph_value *));
    graph_value **outputs = graph_allocate(graph, 1 + results, sizeof(graph_value *));
    if (!inputs || !outputs || !graph_begin_loop(graph, &loop))
        return &graph->broken;
    inputs[TRIPS] = loop.index;
    inputs[CONDITION] = graph_number(graph, INGOT_BOOL, 1);
    for (size_t i = 0; i < carried; i++)
        inputs[CARRIED + i] = &loop.carried[i];
    onnx_lower_subgraph(node, "body", (value_list){inputs, CARRIED + carried}, outputs,
                        1 + results);
    return onnx_take_outputs(node, graph_end_loop(graph, &loop, outputs[0], outputs + 1));
}

/* One entry of a list that has one for each scanned input or output; by default 0. */
static int32_t scan_setting(onnx_node *node, const char *name, size_t index, size_t count)
{
    int32_t *values = graph_allocate(node->graph, count, sizeof *values);
    size_t given = values ? onnx_int32s(node, name, values, count) : 0;

    if (given && given != count)
        (void)ONNX_INVALID(node, "%s has %zu values, and needs %zu", name, given, count);
    return values ? values[index] : 0;
}

static graph_value *arrange_stack(onnx_node *node, graph_value *stack, size_t index, size_t count)
{
    model_graph *graph = node->graph;
    int axis = scan_setting(node, "scan_output_axes", index, count);

    if (scan_setting(node, "scan_output_directions", index, count))
        stack = graph_reverse(graph, stack, 0);
    if (!axis)
        return stack;

    int rank = onnx_rank(node, stack);
    return graph_move_axis(graph, stack, rank, 0, axis < 0 ? axis + rank : axis);
}

/* Replaces `values`, which are the states and then the inputs to scan, by the node's results. It
 * has room for both. */
static void scan(onnx_node *node, graph_value **values, size_t states, size_t scanned)
{
    model_graph *graph = node->graph;
    const char *directions = node->opset < 9 ? "directions" : "scan_input_directions";
    size_t stacks = node->output_count - states;
    graph_loop loop = {.trips = graph_size(graph, values[states],
                                           scan_setting(node, "scan_input_axes", 0, scanned)),
                       .initial = values,
                       .carried_count = states,
                       .stacked_count = stacks,
                       .keeps_shapes = true,
                       .declared = onnx_subgraph_shapes(node, "body", states, stacks)};

    if (!graph_begin_loop(graph, &loop))
        return;
    for (size_t i = 0; i < states; i++)
        values[i] = &loop.carried[i];
    for (size_t i = 0; i < scanned; i++) {
        axis_attributes along = {scan_setting(node, "scan_input_axes", i, scanned)};
        graph_value *index = loop.index;
        if (scan_setting(node, directions, i, scanned))
            index = graph_binary(graph, OP_SUBTRACT, graph_number(graph, INGOT_I64, -1), index);
        values[states + i] = GRAPH_ADD(graph, OP_GATHER, &along, values[states + i], index);
    }
    onnx_lower_subgraph(node, "body", (value_list){values, states + scanned}, values,
                        states + stacks);

    graph_value *results = graph_end_loop(graph, &loop, NULL, values);
    for (size_t i = 0; results && i < states + stacks; i++)
        values[i] = i < states ? &results[i] : arrange_stack(node, &results[i], i - states, stacks);
}

/* In opset 8 every input has a batch axis, and each of its items is scanned by itself. */
static graph_value *scan_each_item(onnx_node *node, graph_value **values, size_t states,
                                   size_t scanned)
{
    model_graph *graph = node->graph;
    graph_loop batch = {.trips = graph_size(graph, values[0], 0),
                        .stacked_count = node->output_count};

    if (onnx_optional(node, 0))
        return ONNX_UNSUPPORTED(node, "sequence_lens is not supported");
    if (!graph_begin_loop(graph, &batch))
        return &graph->broken;
    for (size_t i = 0; i < states + scanned; i++)
        values[i] = graph_binary(graph, OP_GATHER, values[i], batch.index);
    scan(node, values, states, scanned);
    if (graph->status != INGOT_OK)
        return &graph->broken;
    return onnx_take_outputs(node, graph_end_loop(graph, &batch, NULL, values));
}

static graph_value *lower_scan(onnx_node *node)
{
    size_t first = node->opset < 9 ? 1 : 0;
    size_t count = node->input_count > first ? node->input_count - first : 0;
    uint64_t scanned = (uint64_t)onnx_int(node, "num_scan_inputs", 0);
    graph_value **values =
        graph_allocate(node->graph, count + node->output_count, sizeof(graph_value *));

    if (!values || scanned < 1 || scanned > count || count - scanned > node->output_count)
        return ONNX_INVALID(node, "num_scan_inputs does not suit its inputs and outputs");
    for (size_t i = 0; i < count; i++)
        values[i] = onnx_input(node, first + i);
    if (first)
        return scan_each_item(node, values, count - (size_t)scanned, (size_t)scanned);
    scan(node, values, count - (size_t)scanned, (size_t)scanned);
    for (size_t i = 0; i < node->output_count; i++)
        node->outputs[i] = values[i];
    return values[0];
}

const onnx_lowering onnx_control_lowerings[] = {
    {"If", lower_if, OP_NONE, AS_GIVEN},
    {"Loop", lower_loop, OP_NONE, CONTAINERS},
    {"Scan", lower_scan, OP_NONE, AS_GIVEN},
    {NULL, NULL, OP_NONE, AS_GIVEN},
};
