/* Goes through a NeuralNetwork's layers. A blob may be written many times. */
#include "formats/coreml/network/network.h"

typedef struct {
    pb_bytes rest;
    int loops;
} open_network;

void visit_layers(model_graph *graph, pb_bytes network, layer_visitor *visit, void *context)
{
    open_network stack[2 * FLAT_MAX_NESTING + 1] = {{network, 0}};

    for (size_t count = 1; count && graph->status == INGOT_OK;) {
        open_network *top = &stack[count - 1];
        pb_field layer;
        pb_field params;

        if (!pb_next_of(&top->rest, NETWORK_LAYER, &layer)) {
            count--;
            continue;
        }
        find_layer_lowering(layer.bytes, &params);
        visit(context, layer.bytes, params, top->loops);

        bool is_loop = params.number == LAYER_LOOP;
        if (!is_loop && params.number != LAYER_BRANCH)
            continue;
        if (count + 2 > COUNT_OF(stack)) {
            (void)GRAPH_FAIL(graph, INGOT_UNSUPPORTED, "nested over the limit of %d",
                             FLAT_MAX_NESTING);
            break;
        }
        stack[count++] = (open_network){
            pb_find(params.bytes, is_loop ? LOOP_BODY : BRANCH_ELSE).bytes, top->loops + is_loop};
        stack[count++] =
            (open_network){pb_find(params.bytes, is_loop ? LOOP_CONDITION : BRANCH_THEN).bytes,
                           top->loops + is_loop};
    }
}

static void note_if_missing(void *context, pb_bytes layer, pb_field params, int loops)
{
    const coreml_stage *stage = context;
    const layer_lowering *row = find_layer_lowering(layer, &params);
    char name[128] = "";

    (void)loops;
    if (!row)
        text_append(name, sizeof name, "layer kind %u", (unsigned)params.number);
    else if (params.number == LAYER_CUSTOM && !stage->importer->options->allow_custom)
        text_append(name, sizeof name, "%.*s" CUSTOM_ADVICE,
                    PB_SHOW(pb_find(params.bytes, CUSTOM_CLASS).bytes));
    if (*name)
        missing_add(stage->graph, &stage->importer->missing, name);
}

void survey_network(coreml_stage *stage)
{
    visit_layers(stage->graph, stage->body, note_if_missing, stage);
}

static void note_reader(network_scope *scope, pb_bytes name, const uint8_t *place)
{
    name_binding *reader = names_find(&scope->readers, name);

    reader = reader ? reader : names_bind(&scope->readers, name, NULL);
    if (!reader->proto.data || reader->proto.data < place)
        reader->proto.data = place;
}

/* A convolution over time begins so: it turns an input's sequence of vectors into an image. */
static bool unrolls_an_input(const network_scope *scope, pb_bytes layer, pb_field params)
{
    const name_binding *input =
        names_find(&scope->stage->importer->features, pb_find(layer, LAYER_INPUT).bytes);
    pb_scalars axes = pb_scalars_of(params.bytes, PERMUTE_AXES, PB_VARINT);
    uint64_t first = 0;

    return params.number == LAYER_PERMUTE && input && input->value->shape.rank == 1 &&
           pb_next_scalar(&axes, &first) && first != 0;
}

static void study_layer(void *context, pb_bytes layer, pb_field params, int loops)
{
    network_scope *scope = context;
    const layer_lowering *row = find_layer_lowering(layer, &params);
    pb_bytes rest = layer;

    (void)loops;
    if (scope->is_rank_5 &&
        (row->flags & LAYER_SEQUENTIAL || unrolls_an_input(scope, layer, params)))
        scope->has_sequences = true;
    for (pb_field input; pb_next_of(&rest, LAYER_INPUT, &input);)
        note_reader(scope, input.bytes, layer.data);
    /* A loop reads its condition after all the layers inside it. */
    if (params.number == LAYER_LOOP)
        note_reader(scope, pb_find(params.bytes, LOOP_CONDITION_BLOB).bytes,
                    layer.data + layer.size);
}

bool is_read_after(const network_scope *scope, pb_bytes name, pb_bytes place)
{
    const name_binding *reader = names_find(&scope->readers, name);

    return reader && reader->proto.data >= place.data + place.size;
}

static bool take_inputs(coreml_layer *layer)
{
    pb_bytes rest = layer->proto;
    pb_field name;

    layer->input_count = pb_count(rest, LAYER_INPUT);
    layer->output_count = pb_count(rest, LAYER_OUTPUT);
    layer->inputs = graph_allocate(layer->graph, layer->input_count, sizeof(graph_value *));
    layer->outputs = graph_allocate(layer->graph, layer->output_count + 1, sizeof(graph_value *));
    for (size_t i = 0; layer->outputs && pb_next_of(&rest, LAYER_INPUT, &name); i++) {
        const name_binding *blob = names_find(&layer->scope->blobs, name.bytes);
        if (!blob)
            (void)LAYER_INVALID(layer, "nothing before it writes \"%.*s\"", PB_SHOW(name.bytes));
        else if (blob->value->shape.rank == RANK_UNKNOWN)
            (void)LAYER_UNSUPPORTED(layer, "the rank of \"%.*s\" must be known while converting",
                                    PB_SHOW(name.bytes));
        else
            layer->inputs[i] = blob->value;
    }
    return layer->graph->status == INGOT_OK;
}

/* See LAYER_TRAILING. */
static bool drop_leading_axis(coreml_layer *layer)
{
    model_graph *graph = layer->graph;
    bool has_five = false;

    for (size_t i = 0; i < layer->input_count; i++) {
        const tensor_shape *shape = &layer->inputs[i]->shape;
        if (shape->rank > 5 || (shape->rank == 5 && shape->dims[0] != 1))
            return false;
        has_five = has_five || shape->rank == 5;
    }
    for (size_t i = 0; i < layer->input_count; i++)
        if (layer->inputs[i]->shape.rank == 5)
            layer->inputs[i] = graph_with_rank(graph, layer->inputs[i], 4);
    return has_five;
}

static void bind_outputs(coreml_layer *layer, const char *kind, bool adds_axis)
{
    network_scope *scope = layer->scope;
    pb_bytes rest = layer->proto;
    pb_field name;

    for (size_t i = 0; layer->graph->status == INGOT_OK && pb_next_of(&rest, LAYER_OUTPUT, &name);
         i++) {
        graph_value *y = layer->outputs[i];
        if (!y)
            y = LAYER_INVALID(layer, "it has no output %zu", i);
        if (adds_axis)
            y = graph_with_rank(layer->graph, y, y->shape.rank + 1);
        names_bind(&scope->blobs, name.bytes, y);
        offer_inner(scope->stage->importer, name.bytes, kind, y);
        scope->last_blob = i ? scope->last_blob : name.bytes;
    }
}

static void lower_layer(network_scope *scope, pb_bytes proto)
{
    model_graph *graph = scope->graph;
    pb_bytes name = pb_find(proto, LAYER_NAME).bytes;
    pb_field params;
    const layer_lowering *row = find_layer_lowering(proto, &params);
    layer_reading asked = {0};
    coreml_layer layer = {graph, scope, proto, params.bytes, .code = row->code, .asked = &asked};

    graph->origin = graph_text(graph, name.data, name.size);
    if (count_work(scope->stage->importer) && take_inputs(&layer)) {
        bool drops_axis = row->flags & LAYER_TRAILING && drop_leading_axis(&layer);
        layer.outputs[0] = row->lower(&layer);
        refuse_unread_in_layer(&layer, row->kind);
        bind_outputs(&layer, row->kind, drops_axis);
    }
    if (graph->status != INGOT_OK)
        report_prepend(graph->error, "layer \"%.*s\" (%s): ", PB_SHOW(name), row->kind);
}

void lower_layers(network_scope *scope, pb_bytes network)
{
    const graph_value *skips = skip_flag(scope);

    for (pb_field layer;
         scope->graph->status == INGOT_OK && pb_next_of(&network, NETWORK_LAYER, &layer);) {
        lower_layer(scope, layer.bytes);
        if (skip_flag(scope) != skips) {
            lower_unless_skipped(scope, network);
            break;
        }
    }
}

void import_network(coreml_stage *stage)
{
    model_graph *graph = stage->graph;
    pb_field mapping = pb_find(stage->body, NETWORK_EXACT_ARRAYS);
    network_scope scope = {stage,
                           graph,
                           {.graph = graph},
                           {.graph = graph},
                           {.graph = graph},
                           .is_rank_5 = !expect_mode(graph, "the network", mapping, 2)};
    coreml_feature feature;

    EXPECT_FIELDS(graph, "the network", stage->body, NETWORK_LAYER, NETWORK_PREPROCESSING,
                  NETWORK_EXACT_ARRAYS, NETWORK_EXACT_IMAGES, NETWORK_TRAINING, LABEL_TEXTS,
                  LABEL_NUMBERS, NETWORK_SCORES);
    visit_layers(graph, stage->body, study_layer, &scope);
    for (pb_bytes rest = stage->interface; next_feature(stage, SIDE_OUTPUT, &rest, &feature);)
        names_bind(&scope.results, feature.name, NULL);
    names_bind(&scope.results, pb_find(stage->body, NETWORK_SCORES).bytes, NULL);
    bind_network_inputs(&scope);
    lower_layers(&scope, stage->body);
    give_network_outputs(&scope);
}
