#include "runtime/memory/heap.h"

#include "formats/base/invariant.h"
#include "formats/base/sizes.h"
#include "runtime/memory/poison.h"

/* It lies just before the block's data. */
struct heap_block {
    heap_block *next;
    heap_block *previous;
    void *memory; /* as the allocator gave it */
    size_t bytes; /* with this header */
    bool is_kept;
    bool is_chunk; /* it holds objects, which are counted by themselves */
};

enum {
    HEADER_BYTES = (sizeof(heap_block) + INGOT_ALIGNMENT - 1) / INGOT_ALIGNMENT * INGOT_ALIGNMENT,
    SMALLEST_CHUNK = 16 << 10,
    LARGEST_CHUNK = 1 << 20,
};

static heap_block *header_of(void *data)
{
    return (heap_block *)((char *)data - HEADER_BYTES);
}

size_t heap_used(const heap *memory)
{
    return memory->bump.object_bytes + memory->block_bytes;
}

/* In a buffer: where the blocks begin. */
static char *lowest_block(const heap *memory)
{
    return memory->last ? (char *)memory->last : memory->bump.end;
}

size_t heap_extent(const heap *memory)
{
    if (memory->allocator.allocate)
        return heap_used(memory);
    return memory->bump.object_bytes + (size_t)(memory->bump.end - lowest_block(memory));
}

size_t heap_block_cost(size_t bytes)
{
    return HEADER_BYTES + round_up(bytes, INGOT_ALIGNMENT);
}

static bool has_room(const heap *memory, size_t bytes, size_t cost)
{
    size_t used = heap_used(memory);

    return bytes <= SIZE_MAX / 2 && used <= memory->limit && cost <= memory->limit - used;
}

static void join_blocks(heap *memory, heap_block *first, heap_block *second)
{
    *(first ? &first->next : &memory->blocks) = second;
    *(second ? &second->previous : &memory->last) = first;
}

static heap_block *link_block(heap *memory, heap_block *previous, void *at, size_t cost)
{
    heap_block *next = previous ? previous->next : memory->blocks;
    heap_block *block = at;

    poison(block, cost);
    unpoison(block, HEADER_BYTES);
    *block = (heap_block){.bytes = cost};
    join_blocks(memory, previous, block);
    join_blocks(memory, block, next);
    return block;
}

static heap_block *block_from_allocator(heap *memory, size_t cost)
{
    char *given = memory->allocator.allocate(memory->allocator.context, cost + TENSOR_ALIGNMENT);

    if (!given)
        return NULL;

    char *data = align_pointer(given + HEADER_BYTES, TENSOR_ALIGNMENT);
    heap_block *block = link_block(memory, NULL, header_of(data), cost);
    block->memory = given;
    return block;
}

/* Takes the lowest gap that is large enough, which nearly always is the first one tried. */
static heap_block *block_from_buffer(heap *memory, size_t cost)
{
    char *floor = memory->bump.next;

    for (heap_block *above = memory->last;; above = above->previous) {
        char *ceiling = above ? (char *)above : memory->bump.end;
        if ((size_t)(ceiling - floor) >= cost)
            return link_block(memory, above, ceiling - cost, cost);
        if (!above)
            return NULL;
        floor = (char *)above + above->bytes;
    }
}

void *heap_take_block(heap *memory, size_t bytes, bool kept)
{
    size_t cost = heap_block_cost(bytes);

    if (!has_room(memory, bytes, cost))
        return NULL;

    heap_block *block = memory->allocator.allocate ? block_from_allocator(memory, cost)
                                                   : block_from_buffer(memory, cost);
    if (!block)
        return NULL;
    block->is_kept = kept;
    memory->block_bytes += cost;
    unpoison((char *)block + HEADER_BYTES, bytes);
    return (char *)block + HEADER_BYTES;
}

static void release(heap *memory, heap_block *block)
{
    ASSERT(block->is_chunk || block->bytes <= memory->block_bytes);
    join_blocks(memory, block->previous, block->next);
    if (!block->is_chunk)
        memory->block_bytes -= block->bytes;
    if (!block->memory) {
        poison(block, block->bytes);
        return;
    }
    unpoison(block, block->bytes);
    memory->allocator.release(memory->allocator.context, block->memory,
                              block->bytes + TENSOR_ALIGNMENT);
}

void heap_release_block(heap *memory, void *block)
{
    if (block)
        release(memory, header_of(block));
}

/* Sees to it that `cost` bytes are free at the bump pointer. */
static bool make_room(heap *memory, size_t cost)
{
    heap_mark *bump = &memory->bump;

    if (!memory->allocator.allocate)
        return (size_t)(lowest_block(memory) - bump->next) >= cost;
    if (bump->next && (size_t)(bump->end - bump->next) >= cost)
        return true;

    size_t usual = size_min(size_max(bump->object_bytes, SMALLEST_CHUNK), LARGEST_CHUNK);
    heap_block *chunk = block_from_allocator(memory, heap_block_cost(size_max(cost, usual)));
    if (!chunk)
        return false;
    chunk->is_chunk = true;
    bump->next = (char *)chunk + HEADER_BYTES;
    bump->end = (char *)chunk + chunk->bytes;
    return true;
}

void *heap_allocate_object(heap *memory, size_t bytes)
{
    size_t cost = round_up(bytes, INGOT_ALIGNMENT);

    if (!has_room(memory, bytes, cost) || !make_room(memory, cost))
        return NULL;

    void *object = memory->bump.next;
    memory->bump.next += cost;
    memory->bump.object_bytes += cost;
    unpoison(object, bytes);
    return object;
}

void heap_commit(heap *memory)
{
    for (heap_block *block = memory->blocks; block; block = block->next)
        block->is_kept = true;
}

void heap_rewind(heap *memory, heap_mark mark, void *spared)
{
    for (heap_block *block = memory->blocks, *next = NULL; block; block = next) {
        next = block->next;
        if (!block->is_kept && !(spared && block == header_of(spared)))
            release(memory, block);
    }
    memory->bump = mark;
    if (HAS_POISON && mark.next)
        poison(mark.next, (size_t)((memory->allocator.allocate ? mark.end : lowest_block(memory)) -
                                   mark.next));
}

void heap_empty(heap *memory, heap_mark mark)
{
    for (heap_block *block = memory->blocks; block; block = block->next)
        block->is_kept = false;
    heap_rewind(memory, mark, NULL);
}
