/* The memory of one arena. The arena's lock guards it; nothing here locks.
 *
 * Objects are bumped off a chunk and live until a rewind. Blocks can also be released one by one,
 * which lets a workspace grow without leaving its old self behind. In a caller's buffer, objects
 * rise from the bottom and blocks hang from the top; otherwise both come from the allocator. */
#ifndef INGOT_MEMORY_HEAP_H
#define INGOT_MEMORY_HEAP_H

#include <stdbool.h>

#include "runtime/ingot.h"

typedef struct heap_block heap_block;

typedef struct {
    char *next; /* the free part of the current chunk */
    char *end;
    size_t object_bytes;
} heap_mark;

typedef struct {
    ingot_allocator allocator; /* all NULL in a buffer */
    size_t limit;
    heap_mark bump;
    heap_block *blocks; /* in a buffer, by falling address */
    heap_block *last;
    size_t block_bytes;
} heap;

/* The bytes of all objects and blocks, with their headers. */
size_t heap_used(const heap *memory);

/* The same, with the gaps between a buffer's blocks. */
size_t heap_extent(const heap *memory);

/* What a block of that size adds to heap_used. */
size_t heap_block_cost(size_t bytes);

/* Both return memory with no particular contents, or NULL. A block that is not `kept` is on trial
 * until heap_commit or heap_rewind. */
void *heap_allocate_object(heap *memory, size_t bytes);
void *heap_take_block(heap *memory, size_t bytes, bool kept);

/* NULL is allowed. */
void heap_release_block(heap *memory, void *block);

/* Keeps the blocks on trial. */
void heap_commit(heap *memory);

/* Goes back to an earlier `bump`, and releases the blocks on trial but `spared`; or every block. */
void heap_rewind(heap *memory, heap_mark mark, void *spared);
void heap_empty(heap *memory, heap_mark mark);

/* The first multiple of `alignment` at or after `pointer`. */
static inline char *align_pointer(void *pointer, size_t alignment)
{
    return (char *)pointer + (0 - (uintptr_t)pointer) % alignment;
}

#endif
