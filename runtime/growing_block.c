#include "runtime/growing_block.h"

#include <string.h>

#include "formats/flat/sizes.h"

static size_t next_size(const growing_block *block, size_t bytes, bool keep)
{
    return keep ? size_max(bytes, block->bytes + block->bytes / 2) : bytes;
}

ingot_status block_reserve(arena_call *call, growing_block *block, size_t bytes, bool keep)
{
    if (bytes <= block->bytes)
        return INGOT_OK;
    if (!keep) {
        arena_release_block(call, block->data);
        *block = (growing_block){0};
    }

    growing_block larger = {.bytes = next_size(block, bytes, keep)};
    larger.data = arena_take_block(call, larger.bytes);
    if (!larger.data)
        return INGOT_NO_MEMORY;
    if (block->data)
        memcpy(larger.data, block->data, block->bytes);
    arena_release_block(call, block->data);
    *block = larger;
    return INGOT_OK;
}

size_t block_pretend(growing_block *block, size_t bytes, bool keep)
{
    size_t cost = block->bytes ? heap_block_cost(block->bytes) : 0;

    if (bytes <= block->bytes)
        return 0;
    block->bytes = next_size(block, bytes, keep);
    return heap_block_cost(block->bytes) - cost;
}
