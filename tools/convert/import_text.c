/* The way to the importer of embedders. Nothing else in the library refers to it. */
#include "formats/base/checksum.h"
#include "formats/hub/embedder/embedder.h"
#include "tools/convert/pipeline.h"

/* The importer never sees a network's external weights. Their sum does not depend on the order in
 * which they were opened. */
static void add_external_weights_to_space(conversion *work)
{
    for (const companion_file *file = work->source->companions; file; file = file->next)
        if (file->is_named_by_member && file->mapping->bytes)
            work->graph.embedder->record.space +=
                checksum_of(file->mapping->data, file->mapping->bytes);
}

static ingot_status import_embedder(conversion *work, const ingot_text_options *text,
                                    import_options *options, const char **other_model)
{
    const model_source *source = work->source;
    recipe_overrides overrides = {.model_file = source->chosen ? source->chosen : text->model_file,
                                  .tokenizer = text->tokenizer,
                                  .pooling = text->pooling,
                                  .prompt = text->prompt,
                                  .query_prompt = text->query_prompt,
                                  .max_tokens = text->max_tokens,
                                  .dimensions = text->dimensions,
                                  .normalize = text->normalize,
                                  .special_tokens = text->special_tokens,
                                  .unknown_tokens = text->unknown_tokens};

    TRY(hub_import(&work->graph, (member_list){source->data, source->bytes}, &overrides, options,
                   other_model));
    add_external_weights_to_space(work);
    return INGOT_OK;
}

const ingot_importer *ingot_text_importer(void)
{
    static const ingot_importer importer = {import_embedder, hub_finish};

    return &importer;
}
