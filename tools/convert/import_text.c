/* The way to the importer of embedders. Nothing else in the library refers to it. */
#include "formats/hub/hub.h"
#include "tools/convert/pipeline.h"

static ingot_status import_embedder(conversion *work, const ingot_text_options *text,
                                    import_options *options)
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

    return hub_import(&work->graph, (member_list){source->data, source->bytes}, &overrides,
                      options);
}

const ingot_importer *ingot_text_importer(void)
{
    static const ingot_importer importer = {import_embedder, hub_finish};

    return &importer;
}
