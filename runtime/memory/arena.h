/* The arena as the rest of Ingot sees it.
 *
 * Every public function does its work inside a call, between arena_enter (or arena_begin) and
 * arena_leave. A reset cancels the calls, waits until there are none, and only then releases
 * anything; so what a call has been let in to use stays valid until it leaves. */
#ifndef INGOT_MEMORY_ARENA_H
#define INGOT_MEMORY_ARENA_H

#include <stdatomic.h>

#include "runtime/memory/heap.h"
#include "runtime/os/os.h"

typedef struct arena_cleanup arena_cleanup;

/* It lives on its caller's stack. */
typedef struct arena_call {
    ingot_arena *arena;
    ingot_error *error;
    uint64_t generation;
    atomic_bool is_cancelled;

    struct arena_call *next;
    os_thread_id thread;
    const void *claim; /* what this call has to itself, if anything */
    heap_mark mark;    /* a creation: what to go back to */
    arena_cleanup *cleanups;
} arena_call;

/* Starts a call on the object of a handle. With a `claim`, another call with the same one makes
 * this INGOT_BUSY. */
ingot_status arena_enter(arena_call *call, ingot_arena *arena, uint64_t generation,
                         const void *claim, ingot_error *error);

/* Starts a creation: a call that may allocate objects. It waits for its turn. */
ingot_status arena_begin(arena_call *call, ingot_arena *arena, ingot_error *error);

/* Ends a call, and returns its status. A creation that failed or was cancelled is undone. */
ingot_status arena_leave(arena_call *call, ingot_status status);

/* Checks that a creation may depend on an object: it is live, in this arena or an ancestor. */
ingot_status arena_depend_on(arena_call *call, ingot_arena *owner, uint64_t generation);

/* Undoes a creation so far, but for one of its blocks, which may be NULL. */
void arena_rewind(arena_call *call, void *spared);

/* For creations: `count` zeroed objects. NULL means that INGOT_NO_MEMORY has been reported. */
void *arena_allocate(arena_call *call, size_t count, size_t size);

/* For creations: has release(object) called, newest first, before the memory goes. */
ingot_status arena_on_release(arena_call *call, void (*release)(void *object), void *object);

/* For creations: an empty mapping, which is unmapped with the memory; and one of a file. */
ingot_status arena_own_mapping(arena_call *call, os_mapping **mapping);
ingot_status arena_map(arena_call *call, const char *path, os_mapping **mapping);

/* For any call: memory with no particular contents that can be given back early. NULL as above. */
void *arena_take_block(arena_call *call, size_t bytes);
void arena_release_block(arena_call *call, void *block);

/* Whether it lies in a caller's buffer, and so must not use the heap. */
bool arena_is_buffer(const ingot_arena *arena);

/* Cheap enough for a loop, and safe on any thread. */
static inline bool arena_is_cancelled(const arena_call *call)
{
    return atomic_load_explicit(&call->is_cancelled, memory_order_relaxed);
}

/* Reports INGOT_CANCELLED if a reset is waiting for this call. */
ingot_status arena_check_cancelled(const arena_call *call);

#endif
