/* The importer of TFLite (LiteRT) models. */
#include "formats/source/importers.h"
#include "formats/tflite/subgraph.h"

/* Steps beyond those of lowering each subgraph once, which the file's size bounds. */
enum { SPARE_EFFORT = 1 << 20 };

static void import_model(tflite_importer *importer, fb_file file)
{
    model_graph *graph = importer->graph;
    tflite_model model = importer->model = tflite_read_model(graph, &file);

    if (graph->status == INGOT_OK) {
        tflite_tensors outputs = tflite_choose_outputs(importer);
        tflite_find_states(importer);
        tflite_mark_needed(importer, outputs);
        tflite_check_operators(importer);

        graph_value **values = tflite_lower_subgraph(importer, model.subgraphs,
                                                     tflite_import_inputs(importer), outputs);
        if (values) {
            tflite_bind_outputs(importer, outputs, values);
            tflite_apply_metadata(importer, &file);
            tflite_bind_states(importer);
        }
    }
    /* Whatever else went wrong may have come from this. */
    if (file.is_damaged)
        graph->status = FAIL(graph->error, INGOT_BAD_MODEL,
                             "the TFLite file is truncated or damaged: a table or a vector does "
                             "not fit it");
}

static bool has_identifier(const import_source *source)
{
    return !source->is_folder && fb_has_identifier(source->data, source->bytes, TFLITE_IDENTIFIER);
}

/* Its name tells even of one that is too damaged to tell by itself. */
static bool recognize_tflite(import_job job)
{
    return has_identifier(job.source) ||
           (is_unmarked_file(job.source) && source_has_suffix(job.source, ".tflite"));
}

static ingot_status import_tflite(import_job job)
{
    model_graph *graph = job.graph;
    const fb_file file = {.data = job.source->data, .size = job.source->bytes};
    const tflite_importer fresh = {.graph = graph,
                                   .options = job.options,
                                   .fixes_sizes = job.options->wants_fixed_sizes,
                                   .effort_left = (uint64_t)job.source->bytes + SPARE_EFFORT};
    tflite_importer importer = fresh;
    ingot_error before = graph->error ? *graph->error : (ingot_error){0};

    if (!has_identifier(job.source))
        return graph->status = FAIL(graph->error, INGOT_BAD_MODEL,
                                    "not a TFLite model: it lacks the identifier TFL3");
    import_model(&importer, file);

    /* Many files call a size free, and then work with its default alone. */
    bool needs_sizes =
        graph->status == INGOT_OK ? importer.hard_codes_sizes : graph->status != INGOT_NO_MEMORY;
    if (importer.has_free_sizes && needs_sizes) {
        if (graph->error)
            *graph->error = before;
        graph_begin(graph, graph->host, graph->error);
        importer = fresh;
        importer.fixes_sizes = true;
        import_model(&importer, file);
    }
    return graph->status;
}

const ingot_importer tflite_format = {"TFLite", recognize_tflite, .import = import_tflite};
