#include "tools/cli/model/inner_tensors.h"

#include "tools/convert/pipeline.h"

const char *inner_tensor_obstacle(const loaded_model *model)
{
    ingot_embedder_info embedder;

    if (!model->converted_bytes)
        return "inner tensors need the source, and this model is converted";
    if (ingot_model_embedder(model->handle, &embedder, NULL) == INGOT_OK)
        return "inner tensors need a network's own file, and this is an embedder";
    return NULL;
}

ingot_status import_inner_tensors(cli *program, const model_graph **graph)
{
    ingot_convert_options options = program->options.convert;
    model_source *source = arena_allocate(&program->memory, 1, sizeof *source);
    conversion *work = source ? arena_allocate(&program->memory, 1, sizeof *work) : NULL;

    if (!work)
        return INGOT_NO_MEMORY;
    options.skipped_passes = UINT32_MAX;
    options.allow_custom |= program->options.plugins.count != 0;
    *graph = &work->graph;
    TRY(pipeline_open(&program->memory, program->options.words.items[0], &options, source));
    return pipeline_build(work, source, &options);
}
