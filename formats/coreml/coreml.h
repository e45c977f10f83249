/* The Core ML importer. */
#ifndef INGOT_COREML_H
#define INGOT_COREML_H

#include "formats/source/import_options.h"
#include "formats/source/listing.h"

/* Whether the bytes hold a kind of Core ML model; and whether a folder is a package, or compiled.
 */
bool coreml_is_model(const void *data, size_t bytes);
bool coreml_is_folder(member_list files);

/* Each fills an empty graph. Its constants may point into the source. */
ingot_status coreml_import(model_graph *graph, const void *data, size_t bytes,
                           const import_options *options);
ingot_status coreml_import_folder(model_graph *graph, member_list files,
                                  const import_options *options);

#endif
