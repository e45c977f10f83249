/* Branches and loops. The blobs that they write, and that anything outside can see, become their
 * results, as floats. A break or a continue sets flags, which are blobs too. */
#include "formats/graph/composites/control.h"
#include "formats/coreml/network/network.h"
#include "formats/graph/rewrite.h"

/* No file has such names, which are not UTF-8. */
#define SKIP_FLAG pb_text("\xFF skip")
#define STOP_FLAG pb_text("\xFF stop")

typedef struct {
    pb_bytes *names;
    graph_value **values;
    size_t count;
} blob_list;

static void note_written(void *context, pb_bytes layer, pb_field params, int loops)
{
    name_table *written = context;

    for (pb_field name; pb_next_of(&layer, LAYER_OUTPUT, &name);)
        if (!names_find(written, name.bytes))
            names_bind(written, name.bytes, NULL);
    if (!loops && (params.number == LAYER_BREAK || params.number == LAYER_CONTINUE) &&
        !names_find(written, SKIP_FLAG)) {
        names_bind(written, SKIP_FLAG, NULL);
        names_bind(written, STOP_FLAG, NULL);
    }
}

static graph_value *blob_value(const network_scope *scope, pb_bytes name)
{
    const name_binding *blob = names_find(&scope->blobs, name);

    return blob ? graph_cast(scope->graph, blob->value, INGOT_F32) : NULL;
}

/* Those that the two networks write and that matter after `place`: first the ones that exist, whose
 * count is returned, and then the new ones. */
static size_t list_blobs(network_scope *scope, const pb_bytes networks[2], pb_bytes place,
                         blob_list *list)
{
    name_table written = {.graph = scope->graph};
    size_t existing = 0;

    visit_layers(scope->graph, networks[0], note_written, &written);
    visit_layers(scope->graph, networks[1], note_written, &written);
    scope->stage->importer->work += written.count;
    list->names = graph_allocate(scope->graph, written.count, sizeof *list->names);
    list->values = graph_allocate(scope->graph, written.count, sizeof(graph_value *));
    list->count = 0;
    for (int is_new = 0; is_new < 2 && list->values; is_new++) {
        existing = list->count;
        for (const name_binding *each = written.latest; each; each = each->earlier)
            if (is_new != (names_find(&scope->blobs, each->name) != NULL) &&
                (!is_new || is_read_after(scope, each->name, place) ||
                 names_find(&scope->results, each->name)))
                list->names[list->count++] = each->name;
    }
    return existing;
}

static void bind_blobs(network_scope *scope, const blob_list *list, size_t count,
                       graph_value *values)
{
    for (size_t i = 0; values && i < count; i++)
        names_bind(&scope->blobs, list->names[i], &values[i]);
}

static graph_value *is_true(model_graph *graph, graph_value *x)
{
    const graph_node *cast = graph_made_by(x, OP_CAST);
    graph_value *origin = cast ? cast->inputs[0] : x;

    if (origin->type == INGOT_BOOL)
        return origin;

    graph_value *size = graph_unary(graph, OP_ABS, graph_cast(graph, x, INGOT_F32));
    return graph_binary(graph, OP_LESS, graph_number(graph, INGOT_F32, 1e-6), size);
}

/* For a blob that only the other branch writes. */
static graph_value *zeros_like(model_graph *graph, const graph_value *other)
{
    tensor_shape shape = other->shape;

    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = shape.dims[axis] < 0 ? 1 : shape.dims[axis];
    return graph_fill(graph, INGOT_F32, 0,
                      graph_integers(graph, shape.dims, shape.rank < 0 ? 0 : (size_t)shape.rank));
}

static void lower_choice(network_scope *scope, graph_value *condition, const pb_bytes branches[2],
                         pb_bytes place)
{
    model_graph *graph = scope->graph;
    const name_binding *mark = scope->blobs.latest;
    blob_list list;
    size_t count = 0;

    list_blobs(scope, branches, place, &list);
    graph_if(graph, condition);
    lower_layers(scope, branches[0]);
    for (size_t i = 0; i < list.count; i++) {
        list.names[count] = list.names[i];
        list.values[count] = blob_value(scope, list.names[i]);
        count += list.values[count] != NULL;
    }

    const graph_node *first = graph_else(graph, list.values, count);
    names_undo(&scope->blobs, mark);
    lower_layers(scope, branches[1]);
    for (size_t i = 0; i < count; i++) {
        graph_value *own = blob_value(scope, list.names[i]);
        list.values[i] = own ? own : zeros_like(graph, list.values[i]);
    }
    names_undo(&scope->blobs, mark);
    bind_blobs(scope, &list, count, graph_end_if(graph, first, list.values));
}

static graph_value *lower_branch(coreml_layer *layer)
{
    pb_bytes branches[] = {layer_part(layer, BRANCH_THEN), layer_part(layer, BRANCH_ELSE)};

    lower_choice(layer->scope, is_true(layer->graph, layer_raw(layer, 0)), branches, layer->proto);
    return NULL;
}

graph_value *skip_flag(const network_scope *scope)
{
    const name_binding *flag = scope->loops ? names_find(&scope->blobs, SKIP_FLAG) : NULL;

    return flag ? flag->value : NULL;
}

void lower_unless_skipped(network_scope *scope, pb_bytes rest)
{
    graph_value *flag = skip_flag(scope);

    if (scope->graph->status == INGOT_OK && !flag->is_constant && pb_count(rest, NETWORK_LAYER))
        lower_choice(scope, graph_not(scope->graph, is_true(scope->graph, flag)),
                     (pb_bytes[2]){rest}, rest);
}

static void set_flag(network_scope *scope, pb_bytes flag, bool value)
{
    names_bind(&scope->blobs, flag, graph_number(scope->graph, INGOT_F32, value));
}

static graph_value *lower_continue(coreml_layer *layer)
{
    if (!layer->scope->loops)
        return LAYER_INVALID(layer, "it is outside any loop");
    set_flag(layer->scope, SKIP_FLAG, true);
    return NULL;
}

static graph_value *lower_break(coreml_layer *layer)
{
    set_flag(layer->scope, STOP_FLAG, true);
    return lower_continue(layer);
}

/* Runs the condition's network; NULL for a loop that has none. */
static graph_value *evaluate_condition(coreml_layer *layer)
{
    pb_bytes name = layer_part(layer, LOOP_CONDITION_BLOB);

    if (!name.size)
        return NULL;
    lower_layers(layer->scope, layer_part(layer, LOOP_CONDITION));

    graph_value *value = blob_value(layer->scope, name);
    if (!value)
        return LAYER_INVALID(layer, "nothing writes its condition \"%.*s\"", PB_SHOW(name));
    return is_true(layer->graph, value);
}

/* Returns the condition for the next turn, or NULL. */
static graph_value *lower_turn(coreml_layer *layer)
{
    network_scope *scope = layer->scope;
    model_graph *graph = layer->graph;

    set_flag(scope, SKIP_FLAG, false);
    set_flag(scope, STOP_FLAG, false);
    scope->loops++;
    lower_layers(scope, layer_part(layer, LOOP_BODY));

    graph_value *stops = blob_value(scope, STOP_FLAG);
    graph_value *condition = evaluate_condition(layer);
    scope->loops--;
    if (!stops || graph_holds(stops, 0))
        return condition;

    graph_value *goes_on = graph_not(graph, is_true(graph, stops));
    return condition ? graph_binary(graph, OP_AND, condition, goes_on) : goes_on;
}

static void drop_flags(blob_list *list, size_t *existing)
{
    size_t kept = 0;
    size_t were_existing = *existing;

    for (size_t i = 0; i < list->count; i++) {
        if (!pb_same(list->names[i], SKIP_FLAG) && !pb_same(list->names[i], STOP_FLAG))
            list->names[kept++] = list->names[i];
        else if (i < were_existing)
            --*existing;
    }
    list->count = kept;
}

/* A blob that the body brings into being is kept from every turn, and the last one is taken. */
static graph_value *lower_loop(coreml_layer *layer)
{
    network_scope *scope = layer->scope;
    model_graph *graph = layer->graph;
    pb_bytes networks[] = {layer_part(layer, LOOP_CONDITION), layer_part(layer, LOOP_BODY)};
    uint64_t most = layer_field(layer, LOOP_MOST_TURNS).scalar;
    graph_loop loop = {.condition = evaluate_condition(layer)};
    blob_list list;

    if (layer->input_count)
        loop.trips = layer_as(layer, 0, INGOT_I64);
    else if (most || !loop.condition)
        loop.trips = GRAPH_INTEGERS(graph, most < INT64_MAX ? (int64_t)most : INT64_MAX);
    loop.carried_count = list_blobs(scope, networks, layer->proto, &list);
    drop_flags(&list, &loop.carried_count);
    loop.stacked_count = list.count - loop.carried_count;
    loop.initial = list.values;
    for (size_t i = 0; i < loop.carried_count; i++)
        list.values[i] = blob_value(scope, list.names[i]);
    if (!graph_begin_loop(graph, &loop))
        return NULL;

    const name_binding *mark = scope->blobs.latest;
    bind_blobs(scope, &list, loop.carried_count, loop.carried);

    graph_value *condition = lower_turn(layer);
    for (size_t i = 0; i < list.count; i++) {
        graph_value *value = blob_value(scope, list.names[i]);
        list.values[i] =
            value ? value
                  : LAYER_INVALID(layer, "not every turn writes \"%.*s\"", PB_SHOW(list.names[i]));
    }
    names_undo(&scope->blobs, mark);

    graph_value *results = graph_end_loop(graph, &loop, condition, list.values);
    bind_blobs(scope, &list, loop.carried_count, results);
    for (size_t i = loop.carried_count; results && i < list.count; i++)
        names_bind(&scope->blobs, list.names[i],
                   graph_binary(graph, OP_GATHER, &results[i], graph_number(graph, INGOT_I64, -1)));
    return NULL;
}

static graph_value *lower_copy(coreml_layer *layer)
{
    return layer_raw(layer, 0);
}

const layer_lowering control_layers[] = {
    {"branch", LAYER_BRANCH, lower_branch, OP_NONE, 0},
    {"copy", 600, lower_copy, OP_NONE, 0},
    {"loop", LAYER_LOOP, lower_loop, OP_NONE, 0},
    {"loopBreak", LAYER_BREAK, lower_break, OP_NONE, 0},
    {"loopContinue", LAYER_CONTINUE, lower_continue, OP_NONE, 0},
    {NULL, 0, NULL, OP_NONE, 0},
};
