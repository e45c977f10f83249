/* Calls, branches and loops. A branch or a loop carries every state beside its own values. */
#include "formats/graph/composites/control.h"
#include "formats/tflite/subgraph.h"

static const tflite_subgraph *callee(tflite_node *node, unsigned field)
{
    const tflite_model *model = &node->importer->model;
    int32_t index = fb_int32(node->options, field, 0);

    if (index > 0 && (size_t)index < model->subgraph_count)
        return &model->subgraphs[index];
    (void)TFLITE_INVALID(node, "it cannot call subgraph %d of %zu", index, model->subgraph_count);
    return NULL;
}

/* The subgraph's `count` results, or NULL. */
static graph_value **call(tflite_node *node, unsigned field, value_list inputs, size_t count)
{
    const tflite_subgraph *subgraph = callee(node, field);

    if (subgraph && subgraph->outputs.count != count)
        (void)TFLITE_INVALID(node, "expected %zu results of a subgraph, got %zu", count,
                             subgraph->outputs.count);
    if (!subgraph || node->graph->status != INGOT_OK)
        return NULL;
    return tflite_lower_subgraph(node->importer, subgraph, inputs, subgraph->outputs);
}

static graph_value *call_for_outputs(tflite_node *node, unsigned field, value_list inputs)
{
    graph_value **results = call(node, field, inputs, node->output_count);

    for (size_t i = 0; results && i < node->output_count; i++)
        node->outputs[i] = results[i];
    return node->outputs[0];
}

/* The values, and then the states as they are now. It is empty after a failure. */
static value_list with_states(tflite_importer *importer, graph_value *const *values, size_t count)
{
    graph_value **all =
        graph_allocate(importer->graph, count + importer->state_count, sizeof(graph_value *));

    if (!all || !tflite_spend(importer, importer->state_count))
        return (value_list){0};
    for (size_t i = 0; i < count; i++)
        all[i] = values[i];
    for (size_t i = 0; i < importer->state_count; i++) {
        tflite_state *state = &importer->states[i];
        if (state->current)
            all[count++] = tflite_read_state(importer, state);
    }
    return (value_list){all, count};
}

/* The reverse, for an array that a marker gives. */
static void take_with_states(tflite_importer *importer, graph_value *all, graph_value **values,
                             size_t count)
{
    for (size_t i = 0; all && i < count; i++)
        values[i] = all++;
    for (size_t i = 0; all && i < importer->state_count; i++)
        if (importer->states[i].current)
            importer->states[i].current = all++;
}

static value_list branch_results(tflite_node *node, unsigned field, value_list inputs)
{
    graph_value **results = call(node, field, inputs, node->output_count);

    return results ? with_states(node->importer, results, node->output_count) : (value_list){0};
}

static graph_value *lower_if(tflite_node *node)
{
    tflite_importer *importer = node->importer;
    model_graph *graph = node->graph;
    value_list given = tflite_all_inputs(node);
    value_list before = with_states(importer, NULL, 0);
    double holds = 0;

    if (!given.count || graph->status != INGOT_OK)
        return &graph->broken;

    value_list inputs = {given.items + 1, given.count - 1};
    if (graph_is_number(given.items[0], &holds))
        return call_for_outputs(node, holds != 0 ? TFL_IF_THEN : TFL_IF_ELSE, inputs);
    graph_if(graph, given.items[0]);

    value_list results = branch_results(node, TFL_IF_THEN, inputs);
    const graph_node *middle = graph_else(graph, results.items, results.count);
    for (size_t i = 0, next = 0; i < importer->state_count && next < before.count; i++)
        if (importer->states[i].current)
            importer->states[i].current = before.items[next++];
    results = branch_results(node, TFL_IF_ELSE, inputs);
    if (graph->status != INGOT_OK)
        return &graph->broken;
    take_with_states(importer, graph_end_if(graph, middle, results.items), node->outputs,
                     node->output_count);
    return node->outputs[0];
}

/* The variables of a WHILE. One that the body hands on as it came is not carried, so that weights
 * and handles stay constants. */
typedef struct {
    tflite_node *node;
    const tflite_subgraph *body;
    graph_value **carried; /* room for them all */
    size_t carried_count;
} while_loop;

static bool is_carried(const while_loop *loop, size_t index)
{
    return loop->body->inputs.items[index] != loop->body->outputs.items[index];
}

static value_list carried_of(while_loop *loop, graph_value *const *variables)
{
    loop->carried_count = 0;
    for (size_t i = 0; i < loop->node->input_count; i++)
        if (is_carried(loop, i))
            loop->carried[loop->carried_count++] = variables[i];
    return with_states(loop->node->importer, loop->carried, loop->carried_count);
}

/* Puts all the variables in the node's outputs. */
static value_list take_carried(const while_loop *loop, graph_value *all)
{
    tflite_node *node = loop->node;

    take_with_states(node->importer, all, loop->carried, loop->carried_count);
    for (size_t i = 0, next = 0; i < node->input_count; i++)
        node->outputs[i] = is_carried(loop, i) ? loop->carried[next++] : node->inputs[i];
    return (value_list){node->outputs, node->output_count};
}

static bool declares_fixed_shapes(const while_loop *loop)
{
    for (size_t i = 0; i < loop->node->input_count; i++) {
        const tflite_tensor *next = loop->body->outputs.items[i];
        if (is_carried(loop, i) && (next->free_axes || loop->body->inputs.items[i]->free_axes ||
                                    !shapes_equal(&next->shape, &loop->node->inputs[i]->shape)))
            return false;
    }
    return true;
}

static void check_kept_shapes(tflite_node *node, const graph_loop *loop, value_list next)
{
    for (size_t i = 0; loop->keeps_shapes && i < next.count; i++) {
        const graph_value *old = &loop->carried[i];
        const graph_value *now = next.items[i];
        if (shape_is_known(&now->shape) && !shapes_equal(&now->shape, &old->shape))
            (void)TFLITE_INVALID(node, "a variable that is declared as %s becomes %s",
                                 describe_tensor(old->type, &old->shape).text,
                                 describe_tensor(now->type, &now->shape).text);
    }
}

static graph_value *loop_condition(tflite_node *node, graph_value *const *variables)
{
    graph_value **results =
        call(node, TFL_WHILE_CONDITION, (value_list){variables, node->input_count}, 1);

    return results ? results[0] : &node->graph->broken;
}

static graph_value *lower_while(tflite_node *node)
{
    model_graph *graph = node->graph;
    size_t count = tflite_all_inputs(node).count;
    while_loop variables = {node, callee(node, TFL_WHILE_BODY),
                            graph_allocate(graph, count, sizeof(graph_value *)), 0};

    if (!variables.body || !variables.carried || node->output_count != count ||
        variables.body->inputs.count != count || variables.body->outputs.count != count)
        return TFLITE_INVALID(node, "it and its body must take and give %zu values", count);

    graph_value *goes_on = loop_condition(node, node->inputs);
    value_list first = carried_of(&variables, node->inputs);
    graph_loop loop = {.condition = goes_on,
                       .initial = first.items,
                       .carried_count = first.count,
                       .keeps_shapes = declares_fixed_shapes(&variables)};
    if (!graph_begin_loop(graph, &loop))
        return &graph->broken;

    graph_value **results =
        call(node, TFL_WHILE_BODY, take_carried(&variables, loop.carried), count);
    if (!results)
        return &graph->broken;
    goes_on = loop_condition(node, results);

    value_list next = carried_of(&variables, results);
    check_kept_shapes(node, &loop, next);
    if (graph->status != INGOT_OK)
        return &graph->broken;
    return take_carried(&variables, graph_end_loop(graph, &loop, goes_on, next.items)).items[0];
}

/* An operator of a newer kind, with a subgraph that spells it out. */
static graph_value *lower_composite(tflite_node *node)
{
    return call_for_outputs(node, TFL_COMPOSITE_SUBGRAPH, tflite_all_inputs(node));
}

/* The subgraph runs now, and what it assigns is what the variables start from. */
static graph_value *lower_call_once(tflite_node *node)
{
    bool was_initializing = node->importer->is_initializing;

    node->importer->is_initializing = true;
    call(node, TFL_ONLY_OPTION, (value_list){0}, 0);
    node->importer->is_initializing = was_initializing;
    return NULL;
}

const tflite_lowering tflite_control_lowerings[] = {
    {BUILTIN_IF, lower_if, OP_NONE, OPERANDS_AS_GIVEN},
    {BUILTIN_WHILE, lower_while, OP_NONE, OPERANDS_AS_GIVEN},
    {BUILTIN_STABLEHLO_COMPOSITE, lower_composite, OP_NONE, OPERANDS_AS_GIVEN},
    {BUILTIN_CALL_ONCE, lower_call_once, OP_NONE, OPERANDS_AS_GIVEN},
    {0},
};
