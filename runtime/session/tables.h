/* A session's memory is one allocation, of a size that ingot.h can tell a firmware's compiler. */
#ifndef INGOT_SESSION_TABLES_H
#define INGOT_SESSION_TABLES_H

#include "runtime/session/session.h"

/* What that size depends on. The first four are INGOT_SESSION_BYTES's arguments. */
typedef struct {
    uint64_t inputs;
    uint64_t operands;
    uint64_t tensors;
    uint64_t nodes;
    uint64_t state_bytes;
    uint64_t workspace_bytes;
} session_needs;

/* If it `saves_memory`, state and workspace count, since they come with the tables. */
session_needs session_needs_of(const flat_model *file, bool saves_memory);

/* A session with empty tables, and the memory for its state and workspace; or NULL. */
open_session *session_allocate(arena_call *call, const flat_model *file,
                               const session_needs *needs);

#endif
