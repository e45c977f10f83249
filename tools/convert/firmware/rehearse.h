/* Learns what a model needs by trying it in a real session, so that no rule is written twice. */
#ifndef INGOT_REHEARSE_H
#define INGOT_REHEARSE_H

#include "runtime/session/tables.h"
#include "tools/convert/files/writer.h"

typedef struct {
    const char *obstacle; /* why the rest is not known; or NULL */
    session_needs needs;
    uint64_t kept_bytes; /* for state, and the values of shape arithmetic */
    uint64_t input_bytes;
    uint64_t multiply_adds;
} target_costs;

/* For a creation. Where no shape depends on data, the plan has places. Otherwise it has the size
 * of the workspace after a run on zeros. */
ingot_status rehearse(arena_call *call, const flat_image *image, stored_plan *plan,
                      target_costs *costs);

#endif
