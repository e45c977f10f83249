/* A model as C: an array, a header with its sizes, and a configuration for the runtime. */
#ifndef INGOT_EMIT_C_H
#define INGOT_EMIT_C_H

#include "tools/convert/pipeline.h"

/* For a conversion that has been laid out for a target. */
ingot_status emit_c(const conversion *work, const char *prefix);

enum { C_FILE_COUNT = 3 };

/* The name of one of those files. NULL means that the failure has been reported. */
const char *emit_c_path(arena_call *call, const char *prefix, size_t part);

#endif
