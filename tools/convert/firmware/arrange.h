/* Fits buffers into a small workspace, knowing all their lifetimes beforehand. */
#ifndef INGOT_ARRANGE_H
#define INGOT_ARRANGE_H

#include "runtime/memory/arena.h"

typedef struct {
    size_t offset;
    size_t bytes;
    uint32_t first; /* the nodes during which it is in use */
    uint32_t last;
} live_buffer;

/* For a creation. The buffers come in the order of `first`, with offsets that work, and keep them
 * unless better ones are found. `bytes` is where the highest ends. */
ingot_status arrange_buffers(arena_call *call, live_buffer *buffers, size_t count, size_t *bytes);

#endif
