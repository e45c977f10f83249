/* Reads a ModelProto. */
#include "formats/onnx/onnx.h"

#include "formats/onnx/importer.h"
#include "formats/onnx/schema.h"
#include "formats/source/importers.h"

enum { FIRST_IR_WITH_OPSETS = 3 };

static int64_t default_opset(model_graph *graph, pb_bytes model)
{
    bool is_old = pb_find(model, MODEL_IR_VERSION).scalar < FIRST_IR_WITH_OPSETS;

    /* The opsets follow the graph, so a file that is cut between them is well formed. */
    if (!is_old && !pb_count(model, MODEL_OPSET))
        (void)GRAPH_FAIL(graph, INGOT_BAD_MODEL,
                         "the ONNX file is truncated or damaged: it names no opset");
    /* A model of custom operators alone need not name the default one. */
    return onnx_default_opset(graph, model, MODEL_OPSET, is_old ? 1 : NO_OPSET);
}

static void add_note(model_graph *graph, pb_bytes key, pb_bytes text)
{
    graph_keep_note(graph, graph_text(graph, key.data, key.size), text.data, text.size);
}

static void import_metadata(model_graph *graph, pb_bytes model)
{
    add_note(graph, pb_text("producer"), pb_find(model, MODEL_PRODUCER).bytes);
    add_note(graph, pb_text("description"), pb_find(model, MODEL_DESCRIPTION).bytes);
    for (pb_field entry; pb_next_of(&model, MODEL_METADATA, &entry);)
        add_note(graph, pb_find(entry.bytes, ENTRY_KEY).bytes,
                 pb_find(entry.bytes, ENTRY_VALUE).bytes);
}

static ingot_status import_model(onnx_importer *importer, pb_bytes model)
{
    model_graph *graph = importer->graph;
    onnx_scope scope = {.importer = importer, .opset = default_opset(graph, model)};
    pb_bytes producer = pb_find(model, MODEL_PRODUCER).bytes;

    /* ONNX Runtime's quantizer puts its own name in place of the exporter's. */
    importer->aligns_whole_pixels = pb_is(producer, "pytorch") || pb_is(producer, "onnx.quantize");
    onnx_index_functions(importer, model);
    scope.source = importer->source =
        source_graph_index(graph, pb_find(model, MODEL_GRAPH).bytes, false);
    if (!scope.source)
        return graph->status;
    onnx_choose_outputs(importer);
    if (!importer->options->allow_custom)
        onnx_check_operators(importer);
    onnx_import_inputs(importer);
    onnx_list_tensors(scope.source, onnx_lower_nodes(&scope));
    onnx_bind_outputs(&scope);
    import_metadata(graph, model);
    return graph->status;
}

/* A file that is cut short counts, so that the error can say so. */
static bool starts_like_model(pb_bytes model)
{
    return pb_find(model, MODEL_IR_VERSION).scalar &&
           (pb_find(model, MODEL_GRAPH).number || *model.is_damaged);
}

ingot_status onnx_import(model_graph *graph, const void *data, size_t bytes,
                         const import_options *options)
{
    bool is_damaged = false;
    pb_bytes model = {data, bytes, &is_damaged};
    onnx_importer importer = {.graph = graph, .options = options};

    if (!starts_like_model(model))
        return graph->status = FAIL(graph->error, INGOT_BAD_MODEL, "not an ONNX model");
    if (!is_damaged)
        import_model(&importer, model);
    /* Whatever else went wrong may have come from this. */
    if (is_damaged)
        graph->status = FAIL(graph->error, INGOT_BAD_MODEL,
                             "the ONNX file is truncated or damaged: a field is malformed, or runs "
                             "past its end");
    return graph->status;
}

static bool recognize_onnx(import_job job)
{
    bool is_damaged = false;

    return is_unmarked_file(job.source) &&
           starts_like_model((pb_bytes){job.source->data, job.source->bytes, &is_damaged});
}

static ingot_status import_onnx(import_job job)
{
    return onnx_import(job.graph, job.source->data, job.source->bytes, job.options);
}

const ingot_importer onnx_format = {"ONNX", recognize_onnx, .import = import_onnx};
