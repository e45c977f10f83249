/* A model as C: an array, a header with its sizes, and a configuration for the runtime. */
#ifndef INGOT_EMIT_C_H
#define INGOT_EMIT_C_H

#include "tools/convert/pipeline.h"

/* For a conversion that has been laid out for a target. */
ingot_status emit_c(const conversion *work, const char *prefix);

#endif
