/* An .mlpackage: its manifest leads to the model. */

#include "formats/coreml/coreml.h"

#define MANIFEST "Manifest.json"
#define DATA_FOLDER "Data/"

static bool is_compiled(member_list files)
{
    return listing_find(files, "", "coremldata.bin") != NULL;
}

bool coreml_is_folder(member_list files)
{
    return listing_find(files, "", MANIFEST) || is_compiled(files);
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

ingot_status coreml_import_folder(model_graph *graph, member_list files,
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
