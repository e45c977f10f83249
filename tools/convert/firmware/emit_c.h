/* A model as C: an array, a header with its sizes, and a configuration for the runtime. */
#ifndef INGOT_EMIT_C_H
#define INGOT_EMIT_C_H

#include "tools/convert/files/output_file.h"
#include "tools/convert/firmware/rehearse.h"

enum { C_FILE_COUNT = 3 };

/* The name of one of those files. NULL means that the failure has been reported. */
const char *emit_c_path(arena_call *call, const char *prefix, size_t part);

/* A graph that has been laid out for a target. */
typedef struct {
    const model_graph *graph;
    const flat_image *image;
    const target_costs *costs;
} c_model;

/* Writes to those files, which the caller opens and closes. */
ingot_status emit_c(c_model model, const char *prefix, output_file files[C_FILE_COUNT]);

#endif
