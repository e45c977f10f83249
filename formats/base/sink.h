/* Where a writer's bytes go. */
#ifndef INGOT_BASE_SINK_H
#define INGOT_BASE_SINK_H

#include "runtime/ingot.h"

typedef ingot_status byte_sink(void *context, const void *data, size_t bytes);

#endif
