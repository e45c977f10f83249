/* The importer of text embedders, from folders as a model hub serves them. */
#ifndef INGOT_EMBEDDER_H
#define INGOT_EMBEDDER_H

#include "formats/source/import_options.h"
#include "formats/source/listing.h"

/* What the user asks for in place of what the folder says; as in ingot_text_options. */
typedef struct {
    const char *model_file;
    const char *tokenizer;
    const char *pooling;
    const char *prompt;
    const char *query_prompt;
    int32_t max_tokens;
    uint32_t dimensions;
    int32_t normalize;
    int32_t special_tokens;
    int32_t unknown_tokens;
} recipe_overrides;

/* A name that `pooling` may be; NULL past the last. */
const char *hub_pooling_name(size_t index);

/* Fills an empty graph, with its `embedder`, and notes each choice. If it fails because the
 * folder's ONNX export is some other model, and nothing has called that an embedder, it sets
 * `other_model` to the file's name. */
ingot_status hub_import(model_graph *graph, member_list files, const recipe_overrides *overrides,
                        import_options *options, const char **other_model);

/* After the passes: finds out whether texts can share a run. */
void hub_finish(model_graph *graph);

#endif
