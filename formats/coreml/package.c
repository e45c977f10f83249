/* The row of Core ML, for an .mlmodel, or an .mlpackage whose manifest leads to one. */
#include "formats/coreml/coreml.h"
#include "formats/source/importers.h"

#define MANIFEST "Manifest.json"
#define DATA_FOLDER "Data/"

static bool is_compiled(member_list files)
{
    return listing_find(files, "", "coremldata.bin") != NULL;
}

/* Its name tells even of one that is too damaged to tell by itself. */
static bool recognize_coreml(import_job job)
{
    if (!job.source->is_folder)
        return is_unmarked_file(job.source) &&
               (source_has_suffix(job.source, ".mlmodel") ||
                coreml_is_model(job.source->data, job.source->bytes));
    return !job.source->chosen &&
           (listing_find(source_files(job.source), "", MANIFEST) ||
            is_compiled(source_files(job.source)) || source_has_suffix(job.source, ".mlpackage") ||
            source_has_suffix(job.source, ".mlpackage/"));
}

/* From the package's folder. */
static const char *model_path(model_graph *graph, const json_value *manifest)
{
    json_text root = json_member(manifest, "rootModelIdentifier")->text;
    const json_value *item = json_member(json_member(manifest, "itemInfoEntries"),
                                         graph_text(graph, root.data, root.size));
    json_text path = json_member(item, "path")->text;
    const char *name = graph_text(graph, path.data, path.size);

    if (!*name)
        (void)GRAPH_FAIL(graph, INGOT_BAD_MODEL, MANIFEST " leads to no root model");
    return *name == '/' ? name : graph_join_texts(graph, DATA_FOLDER, name);
}

static ingot_status import_package(model_graph *graph, member_list files,
                                   const import_options *options)
{
    member_bytes model = {0};

    if (is_compiled(files))
        (void)GRAPH_FAIL(graph, INGOT_UNSUPPORTED,
                         "a compiled Core ML model (.mlmodelc) is in Apple's private format; "
                         "convert the .mlmodel or .mlpackage that it was compiled from");

    const char *path = model_path(graph, graph_read_json(graph, MANIFEST));
    TRY(graph->status);
    graph->member = MANIFEST;
    graph->status = graph->host.open_file(graph->host.context, path, &model.data, &model.bytes);
    graph_refuse_stand_in(graph, path, model);
    TRY(graph->status);
    graph->member = path;
    return coreml_import(graph, model.data, model.bytes, options);
}

static ingot_status import_coreml(import_job job)
{
    return job.source->is_folder
               ? import_package(job.graph, source_files(job.source), job.options)
               : coreml_import(job.graph, job.source->data, job.source->bytes, job.options);
}

const ingot_importer coreml_format = {"Core ML (.mlmodel or .mlpackage)", recognize_coreml,
                                      import_coreml, .takes_function = true};
