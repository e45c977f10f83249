#include "tools/convert/pipeline.h"

#include <string.h>

#include "formats/base/spare_fields.h"
#include "formats/coreml/coreml.h"
#include "formats/flat/reader.h"
#include "formats/graph/inventory.h"
#include "formats/hub/folder_kind.h"
#include "formats/onnx/onnx.h"
#include "formats/source/preprocessing.h"
#include "formats/source/wrong_file.h"
#include "formats/tflite/tflite.h"
#include "tools/convert/annotate.h"
#include "tools/convert/files/paths.h"
#include "tools/convert/passes/passes.h"
#include "tools/convert/tie_states.h"

static arena_call *call_of(void *work)
{
    return ((conversion *)work)->source->call;
}

static void *host_allocate(void *work, size_t count, size_t size)
{
    return arena_allocate(call_of(work), count, size);
}

static void *host_take_block(void *work, size_t bytes)
{
    return arena_take_block(call_of(work), bytes);
}

static void host_release_block(void *work, void *block)
{
    arena_release_block(call_of(work), block);
}

static ingot_status host_evaluate(void *work, graph_node *node, void *const *results)
{
    return evaluate_node(&((conversion *)work)->machine, node, results);
}

static ingot_status host_open_file(void *work, const char *name, const void **data, size_t *bytes)
{
    const conversion *whole = work;
    const os_mapping *mapping = NULL;

    TRY(source_open_companion(whole->source, whole->graph.member, name, &mapping));
    *data = mapping->data;
    *bytes = mapping->bytes;
    return INGOT_OK;
}

static ingot_status host_open_member(void *work, const char *name, const void **data, size_t *bytes)
{
    const os_mapping *mapping = NULL;

    TRY(source_open_member(((conversion *)work)->source, name, &mapping));
    *data = mapping->data;
    *bytes = mapping->bytes;
    return INGOT_OK;
}

ingot_status pipeline_check_options(const ingot_convert_options *options, ingot_error *error)
{
    TRY(OPTIONS_CHECK(options, error));
    TRY(PADDED_OPTIONS_CHECK(&options->text, error));
    TRY(PADDED_OPTIONS_CHECK(&options->preprocessing, error));
    TRY(preprocessing_check(&options->preprocessing, error));
    if (options->weights && options->weights != INGOT_F16 && options->weights != INGOT_I8)
        return FAIL(error, INGOT_BAD_ARGUMENT, "weights can be rounded to f16 or i8, not %s",
                    ingot_type_name(options->weights));
    for (size_t i = 0; i < options->fixed_size_count; i++)
        if (!options->fixed_sizes || !options->fixed_sizes[i].name ||
            options->fixed_sizes[i].size < 0)
            return FAIL(error, INGOT_BAD_ARGUMENT, "fixed size %zu has no name, or is negative", i);
    for (size_t i = 0; i < options->output_count; i++)
        if (!options->outputs || !options->outputs[i])
            return FAIL(error, INGOT_BAD_ARGUMENT, "output %zu has no name", i);
    for (size_t i = 0; i < options->state_count; i++)
        if (!options->states || !options->states[i].output || !options->states[i].input)
            return FAIL(error, INGOT_BAD_ARGUMENT, "state %zu lacks a name", i);
    for (size_t i = 0; i < options->label_count; i++)
        if (!options->labels || !options->labels[i])
            return FAIL(error, INGOT_BAD_ARGUMENT, "label %zu is NULL", i);
    return options->target ? target_check_name(options->target, error) : INGOT_OK;
}

ingot_status pipeline_open(arena_call *call, const char *path, ingot_convert_options *options,
                           model_source *source)
{
    ingot_status status = source_open(call, path, source);

    if (status == INGOT_OK && options->text.tokenizer)
        options->text.tokenizer = path_resolve(call, options->text.tokenizer, &status);
    return status;
}

static bool has_recipe_choice(const ingot_text_options *text)
{
    return text->tokenizer || text->pooling || text->prompt || text->query_prompt ||
           text->max_tokens || text->dimensions || text->normalize || text->special_tokens ||
           text->unknown_tokens;
}

/* Its name tells even of one that is too damaged to tell by itself. */
static bool is_core_ml(const model_source *source)
{
    if (source->is_folder)
        return !source->chosen &&
               (coreml_is_folder((member_list){source->data, source->bytes}) ||
                has_suffix(source->path, ".mlpackage") || has_suffix(source->path, ".mlpackage/"));
    return (source->path && has_suffix(source->path, ".mlmodel")) ||
           coreml_is_model(source->data, source->bytes);
}

static bool is_tflite(const model_source *source)
{
    return !source->is_folder && ((source->path && has_suffix(source->path, ".tflite")) ||
                                  tflite_is_model(source->data, source->bytes));
}

/* Converts a folder's ONNX file as if that had been named. `what` is the folder's kind of model. */
static ingot_status import_export(conversion *work, const char *name, const char *what,
                                  import_options *options)
{
    model_graph *graph = &work->graph;
    member_bytes file = graph_read_member(graph, name);

    TRY(graph->status);
    TRY(source_choose_export(work->source, name));
    if (!work->source->preprocessor_config)
        GRAPH_CHOICE(graph, "model", "the graph in %s alone: %s is no text embedder", name, what);
    graph->member = name;

    ingot_status status = onnx_import(graph, file.data, file.bytes, options);
    if (status != INGOT_OK)
        report_prepend(graph->error, "%s: ", name);
    return status;
}

static ingot_status import_other_model(conversion *work, const ingot_text_options *text,
                                       const char *what, import_options *options)
{
    const model_source *source = work->source;
    model_graph *graph = &work->graph;
    const char *name = source->chosen ? source->chosen : text->model_file;

    if (has_recipe_choice(text))
        return FAIL(graph->error, INGOT_BAD_ARGUMENT,
                    "the options for text need an embedder, or --pooling, and the folder holds %s",
                    what);
    name = name ? name : find_export(graph, (member_list){source->data, source->bytes}, "");
    TRY(graph->status);
    if (name && has_suffix(name, ".onnx"))
        return import_export(work, name, what, options);
    return FAIL(graph->error, INGOT_UNSUPPORTED,
                "%s is no embedder, and needs its graph, but there is no .onnx file; `optimum-cli "
                "export onnx` makes one%s",
                what,
                listing_find((member_list){source->data, source->bytes}, "", "tokenizer.json")
                    ? ", and --pooling embeds without its head"
                    : "");
}

/* Where the settings do not tell, a network's inputs and outputs may. */
static ingot_status import_embedder(conversion *work, const ingot_text_options *text,
                                    import_options *options)
{
    ingot_error *error = work->graph.error;
    ingot_error before = error ? *error : (ingot_error){0};
    import_options for_text = *options;
    const char *other_model = NULL;

    if (!text->importer)
        return FAIL(error, INGOT_BAD_ARGUMENT,
                    "for an embedder, set the options' text.importer to ingot_text_importer()");

    ingot_status status = text->importer->import(work, text, &for_text, &other_model);
    if (status != INGOT_UNSUPPORTED || !other_model || has_recipe_choice(text))
        return status;
    if (error)
        *error = before;
    pipeline_begin(work, work->source);
    return import_export(work, other_model, "a network with such inputs and outputs", options);
}

static ingot_status import_folder(conversion *work, const ingot_text_options *text,
                                  import_options *options)
{
    const model_source *source = work->source;
    const char *named = source->chosen ? source->chosen : text->model_file;
    const char *what = NULL;

    if (!text->pooling && !(named && is_table_name(named)))
        what = describe_other_model(&work->graph, (member_list){source->data, source->bytes},
                                    text->tokenizer != NULL);
    TRY(work->graph.status);
    return what ? import_other_model(work, text, what, options)
                : import_embedder(work, text, options);
}

static ingot_status import_source(conversion *work, const ingot_text_options *text,
                                  import_options *options)
{
    const model_source *source = work->source;
    model_graph *graph = &work->graph;
    bool is_googles = is_tflite(source);
    bool is_apples = !is_googles && is_core_ml(source);

    if (options->function && !is_apples)
        return FAIL(graph->error, INGOT_BAD_ARGUMENT,
                    "only Core ML models have functions to choose");
    if (source->is_folder && !is_apples)
        return import_folder(work, text, options);
    if (text->model_file || has_recipe_choice(text))
        return FAIL(graph->error, INGOT_BAD_ARGUMENT,
                    "the options for text need an embedder's folder as the source");
    if (source->is_folder)
        return coreml_import_folder(graph, (member_list){source->data, source->bytes}, options);
    TRY(refuse_as_model("the file", source->data, source->bytes, graph->error));
    if (flat_has_magic(source->data, source->bytes))
        return FAIL(graph->error, INGOT_BAD_MODEL, "it is an Ingot model already");
    if (is_googles)
        return tflite_import(graph, source->data, source->bytes, options);
    return (is_apples ? coreml_import : onnx_import)(graph, source->data, source->bytes, options);
}

static ingot_status check_sizes_used(const model_graph *graph, const import_options *options)
{
    for (size_t i = 0; i < options->fixed_size_count; i++) {
        if (options->fixed_sizes[i].is_used)
            continue;
        report(graph->error, INGOT_BAD_ARGUMENT, "no size is named \"%s\"",
               options->fixed_sizes[i].name);
        for (const graph_port *port = graph->inputs; port; port = port->next)
            for (int axis = 0; axis < port->shape.rank; axis++)
                if (port->symbols[axis] && *port->symbols[axis])
                    report_append(graph->error, "; %s has \"%s\"", port->name, port->symbols[axis]);
        return INGOT_BAD_ARGUMENT;
    }
    return INGOT_OK;
}

static ingot_status import(conversion *work, const ingot_convert_options *given,
                           bool keeps_graph_free)
{
    import_options options = {
        .fixed_sizes = graph_allocate(&work->graph, given->fixed_size_count, sizeof(fixed_size)),
        .fixed_size_count = given->fixed_size_count,
        .outputs = given->outputs,
        .output_count = given->output_count,
        .function = given->function,
        .wants_fixed_sizes = given->target != NULL,
        .keeps_graph_free = keeps_graph_free,
        .allow_custom = given->allow_custom > 0};

    if (!options.fixed_sizes)
        return work->graph.status;
    for (size_t i = 0; i < options.fixed_size_count; i++)
        options.fixed_sizes[i] =
            (fixed_size){given->fixed_sizes[i].name, given->fixed_sizes[i].size, false};
    TRY(import_source(work, &given->text, &options));
    return check_sizes_used(&work->graph, &options);
}

static bool has_branch(const model_graph *graph)
{
    for (const graph_node *node = graph->ends.next; node != &graph->ends; node = node->next)
        if (node->code == OP_IF)
            return true;
    return false;
}

/* Sizes that the user fixes need not suit a branch that they will never take. */
static ingot_status import_with_branches(conversion *work, const ingot_convert_options *options)
{
    ingot_error *error = work->graph.error;
    ingot_error before = error ? *error : (ingot_error){0};
    ingot_status status = import(work, options, false);

    if (status != INGOT_BAD_MODEL || !(options->fixed_size_count || options->target) ||
        !has_branch(&work->graph))
        return status;
    if (error)
        *error = before;
    pipeline_begin(work, work->source);
    return import(work, options, true);
}

/* The chosen outputs may not depend on every input. */
static void drop_unused_inputs(model_graph *graph)
{
    for (graph_port **link = &graph->inputs; *link;) {
        if ((*link)->value->uses || (*link)->flags & INGOT_PORT_STATE) {
            link = &(*link)->next;
        } else {
            graph_list_tensor(graph, (*link)->name, "input", NULL);
            *link = (*link)->next;
        }
    }
}

static void tell_choices(const model_graph *graph, const ingot_convert_options *options)
{
    size_t length = strlen(CHOICE_PREFIX);

    for (const graph_note *note = graph->metadata; note && options->note; note = note->next)
        if (strncmp(note->key, CHOICE_PREFIX, length) == 0)
            options->note(options->context, note->key + length, note->text);
}

static ingot_status build(conversion *work, const ingot_convert_options *options)
{
    model_graph *graph = &work->graph;

    TRY(import_with_branches(work, options));
    graph->source_bytes = work->source->bytes;
    for (const companion_file *file = work->source->companions; file; file = file->next)
        graph->source_bytes += file->mapping->bytes;
    graph_drop_dead_nodes(graph);
    if (options->output_count && !graph->embedder)
        drop_unused_inputs(graph);
    TRY(tie_states(graph, options->states, options->state_count));
    TRY(annotate_graph(graph, work->source, options));
    TRY(run_passes(graph, options));
    if (graph->embedder)
        options->text.importer->finish(graph);
    tell_choices(graph, options);
    return INGOT_OK;
}

void pipeline_begin(conversion *work, model_source *source)
{
    graph_host host = {work,          host_allocate,  host_take_block, host_release_block,
                       host_evaluate, host_open_file, host_open_member};

    work->source = source;
    work->machine = evaluator_for(source->call);
    graph_begin(&work->graph, host, source->call->error);
}

ingot_status pipeline_build(conversion *work, model_source *source,
                            const ingot_convert_options *options)
{
    pipeline_begin(work, source);

    ingot_status status = build(work, options);
    if (status != INGOT_OK && source->path)
        report_prepend(source->call->error, "%s: ", source->path);
    return status;
}

ingot_status pipeline_lay_out(conversion *work, const ingot_convert_options *options)
{
    if (!options->target)
        return flat_lay_out(&work->graph, &work->image);
    return target_lay_out(work->source->call, &work->graph, options, &work->image, &work->costs);
}

ingot_status pipeline_open_output(const conversion *work, const char *path, output_file *file)
{
    arena_call *call = work->source->call;

    if (source_includes(work->source, path))
        return FAIL(call->error, INGOT_BAD_ARGUMENT,
                    "cannot write \"%s\": it is a part of the source", path);
    return output_open(call, path, file);
}

ingot_status pipeline_write(const conversion *work, const char *destination)
{
    output_file file;

    TRY(pipeline_open_output(work, destination, &file));
    return output_close(&file, flat_write(&work->image, output_write, &file));
}
