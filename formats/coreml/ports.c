/* The model's inputs and outputs, and what it says of itself. */

#include "formats/coreml/importer.h"
#include "formats/source/inventory.h"

pb_bytes next_state_name(model_graph *graph, pb_bytes state)
{
    return pb_text(graph_join_texts(graph, graph_text(graph, state.data, state.size), ".next"));
}

static void add_note(model_graph *graph, const char *key, pb_bytes text)
{
    graph_keep_note(graph, key, text.data, text.size);
}

/* It also notes the feature's description. */
static graph_port declare_port(model_graph *graph, const coreml_feature *feature)
{
    const char *name = graph_text(graph, feature->name.data, feature->name.size);

    add_note(graph, graph_join_texts(graph, name, ".description"), feature->description);
    return (graph_port){.name = name,
                        .type = feature->type,
                        .shape = feature->shape,
                        .flags = feature->kind == FEATURE_IMAGE ? INGOT_PORT_IMAGE : 0};
}

static void name_flexible_sizes(model_graph *graph, const coreml_feature *feature, graph_port *port)
{
    for (int axis = 0; axis < port->shape.rank; axis++) {
        char suffix[16] = "";
        if (feature->kind == FEATURE_IMAGE)
            text_append(suffix, sizeof suffix, axis ? "_width" : "_height");
        else
            text_append(suffix, sizeof suffix, "_%d", axis);
        if (port->shape.dims[axis] < 0)
            port->symbols[axis] = graph_join_texts(graph, port->name, suffix);
    }
}

/* Such as "256,256,3". */
static void note_default_shape(model_graph *graph, const char *name, const tensor_shape *shape)
{
    char sizes[CHOICE_BYTES] = "";

    for (int axis = 0; axis < shape->rank; axis++)
        text_append(sizes, sizeof sizes, "%s%lld", axis ? "," : "", (long long)shape->dims[axis]);
    add_note(graph, graph_join_texts(graph, name, ".default_shape"), pb_text(sizes));
}

static void settle_sizes(const coreml_stage *stage, const coreml_feature *feature, graph_port *port)
{
    model_graph *graph = stage->graph;
    const import_options *options = stage->importer->options;

    name_flexible_sizes(graph, feature, port);
    fix_input_sizes(graph, options, port, &feature->usual);
    if (!shape_is_known(&port->shape) && shape_is_known(&feature->usual))
        note_default_shape(graph, port->name, &feature->usual);
}

static void add_input(coreml_stage *stage, const coreml_feature *feature)
{
    model_graph *graph = stage->graph;
    graph_port *port = graph_add_input_port(graph, declare_port(graph, feature));

    if (!feature->type || feature->shape.rank == RANK_UNKNOWN)
        refuse_feature(graph, feature);
    if (names_find(&stage->importer->features, feature->name))
        (void)GRAPH_FAIL(graph, INGOT_BAD_MODEL, "two inputs are named \"%.*s\"",
                         PB_SHOW(feature->name));
    if (!port || graph->status != INGOT_OK)
        return;
    settle_sizes(stage, feature, port);
    port->value = graph_input(graph, port->type, &port->shape);
    names_bind(&stage->importer->features, feature->name, port->value)->port = port;
    if (feature->kind == FEATURE_STATE) {
        port->flags |= INGOT_PORT_STATE;
    } else if (feature->is_optional) {
        coreml_feature fixed = *feature;
        fixed.shape = port->shape;
        graph_set_default(port, feature_default(graph, &fixed, 0));
    }
}

void coreml_import_inputs(coreml_stage *stage)
{
    coreml_feature feature;

    for (pb_bytes rest = stage->interface; next_feature(stage, SIDE_INPUT, &rest, &feature);)
        add_input(stage, &feature);
    for (pb_bytes rest = stage->interface; next_feature(stage, SIDE_STATE, &rest, &feature);)
        add_input(stage, &feature);
}

static void add_output(coreml_stage *stage, const coreml_feature *feature)
{
    model_graph *graph = stage->graph;
    const name_binding *given = find_tensor(stage->importer, feature->name);
    graph_port *port = graph_add_output_port(graph, declare_port(graph, feature));

    if (!given)
        (void)GRAPH_FAIL(graph, INGOT_BAD_MODEL,
                         "output \"%.*s\": the model has no tensor of that name",
                         PB_SHOW(feature->name));
    if (!given || !port)
        return;
    /* A pipeline may declare another type than its last stage. */
    port->value = feature->type ? graph_cast(graph, given->value, feature->type) : given->value;
    port->value->uses++;
    port->type = port->value->type;
    port->labels = given->labels;
    port->flags |= given->flags | (given->step ? INGOT_PORT_ANY_RANK : 0);
    port->shape = given->step ? *given->step : port->value->shape;
}

/* The declaration of an output, or else one that has only the name. */
static coreml_feature find_output(const coreml_stage *stage, pb_bytes name)
{
    coreml_feature feature;

    for (pb_bytes rest = stage->interface; next_feature(stage, SIDE_OUTPUT, &rest, &feature);)
        if (pb_same(feature.name, name))
            return feature;
    return (coreml_feature){.name = name, .shape = {RANK_UNKNOWN, {0}}};
}

/* A state's next value is an output, whether or not the user has asked for it. */
static void add_next_state(coreml_stage *stage, graph_port *state, uint32_t *count)
{
    const import_options *options = stage->importer->options;
    coreml_feature next = {.name = next_state_name(stage->graph, pb_text(state->name))};

    for (state->source = 0; state->source < options->output_count; state->source++)
        if (pb_is(next.name, options->outputs[state->source]))
            return;
    add_output(stage, &next);
    state->source = (*count)++;
}

void coreml_bind_outputs(coreml_stage *stage)
{
    model_graph *graph = stage->graph;
    const import_options *options = stage->importer->options;
    uint32_t count = 0;
    coreml_feature feature;

    for (; count < options->output_count; count++) {
        feature = find_output(stage, pb_text(options->outputs[count]));
        if (!find_tensor(stage->importer, feature.name))
            refuse_output(stage->importer, options->outputs[count]);
        add_output(stage, &feature);
    }
    for (pb_bytes rest = stage->interface;
         !options->output_count && next_feature(stage, SIDE_OUTPUT, &rest, &feature); count++)
        add_output(stage, &feature);
    if (!count)
        (void)GRAPH_FAIL(graph, INGOT_BAD_MODEL, "the model has no outputs");
    for (graph_port *input = graph->inputs; input && graph->status == INGOT_OK; input = input->next)
        if (input->flags & INGOT_PORT_STATE)
            add_next_state(stage, input, &count);
}

void coreml_import_metadata(const coreml_stage *stage, pb_bytes description)
{
    static const char *const keys[] = {[METADATA_DESCRIPTION] = "description",
                                       [METADATA_VERSION] = "version",
                                       [METADATA_AUTHOR] = "author",
                                       [METADATA_LICENSE] = "license"};
    model_graph *graph = stage->graph;
    pb_bytes metadata = pb_find(description, INTERFACE_METADATA).bytes;
    char others[CHOICE_BYTES] = "";

    for (uint32_t field = METADATA_DESCRIPTION; field < COUNT_OF(keys); field++)
        add_note(graph, keys[field], pb_find(metadata, field).bytes);
    for (pb_field entry; pb_next_of(&metadata, METADATA_OTHER, &entry);) {
        pb_bytes key = pb_find(entry.bytes, MAP_KEY).bytes;

        add_note(graph, graph_text(graph, key.data, key.size),
                 pb_find(entry.bytes, MAP_VALUE).bytes);
    }
    for (pb_field function; pb_next_of(&description, INTERFACE_FUNCTION, &function);) {
        pb_bytes name = pb_find(function.bytes, SIGNATURE_NAME).bytes;
        if (!pb_same(name, stage->function))
            text_append(others, sizeof others, "%s%.*s", *others ? ", " : "", PB_SHOW(name));
    }
    if (*others)
        GRAPH_CHOICE(graph, "function", "%.*s (--function also takes %s)", PB_SHOW(stage->function),
                     others);
}

/* ---- Inner tensors, as users may ask for them by name ---------------------------------------- */

void offer_inner(coreml_importer *importer, pb_bytes name, const char *kind, graph_value *value)
{
    if (!importer->graph->depth)
        names_bind(&importer->inner, name, value)->proto = pb_text(kind);
}

const name_binding *find_tensor(const coreml_importer *importer, pb_bytes name)
{
    const name_binding *feature = names_find(&importer->features, name);

    return feature ? feature : names_find(&importer->inner, name);
}

void list_inner(const coreml_importer *importer)
{
    model_graph *graph = importer->graph;
    const name_table *inner = &importer->inner;
    const name_binding **latest = graph_allocate(graph, inner->count, sizeof(name_binding *));
    size_t count = 0;

    /* A name that is written again stands for its last value. */
    for (const name_binding *each = inner->latest; latest && each; each = each->earlier)
        if (names_find(inner, each->name) == each)
            latest[count++] = each;
    while (count) {
        const name_binding *each = latest[--count];
        graph_list_tensor(graph, graph_text(graph, each->name.data, each->name.size),
                          graph_text(graph, each->proto.data, each->proto.size),
                          find_tensor(importer, each->name)->value);
    }
}

static void offer_names(spelling_guess *guess, const name_table *table)
{
    for (const name_binding *each = table->latest; each; each = each->earlier)
        spelling_offer(guess, (const char *)each->name.data, each->name.size);
}

void refuse_output(const coreml_importer *importer, const char *name)
{
    spelling_guess guess = {.typed = name};

    offer_names(&guess, &importer->features);
    offer_names(&guess, &importer->inner);
    graph_refuse_output(importer->graph, &guess);
}
