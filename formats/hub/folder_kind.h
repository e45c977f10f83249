/* Tells an embedder's folder from that of another model, by its settings. This needs neither
 * utf8proc nor zstd. Failures go to the graph. */
#ifndef INGOT_FOLDER_KIND_H
#define INGOT_FOLDER_KIND_H

#include "formats/source/listing.h"

/* What the folder holds, as in "a model for pictures or sounds"; or NULL if that may be an
 * embedder. With `has_tokenizer`, the user has named one elsewhere. */
const char *describe_other_model(model_graph *graph, member_list files, bool has_tokenizer);

/* The first of a config's architectures, if it ends in a head that was trained for another task
 * than embedding; or else NULL. */
const json_value *architecture_with_head(const json_value *config);

/* The ONNX export under one of its usual names, or NULL. `home` is the model's subfolder, or "". */
const char *find_usual_export(member_list files, const char *home);

/* That, or else the only one, or NULL. Several are an error. */
const char *find_export(model_graph *graph, member_list files, const char *home);

/* The one file whose name suits, or NULL. Several are an error. */
const char *find_only_model(model_graph *graph, member_list files, bool (*suits)(const char *name));

/* Whether it is the name of a bare table. */
bool is_table_name(const char *name);

#endif
