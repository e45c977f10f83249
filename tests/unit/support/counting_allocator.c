#include "tests/unit/support/counting_allocator.h"

#include <stdlib.h>
#include <string.h>

static void *allocate(void *context, size_t bytes)
{
    allocation_counts *counts = context;
    char *memory = malloc(bytes + 1);

    if (!memory)
        return NULL;
    counts->allocations++;
    counts->live_bytes += bytes;
    if (counts->peak_bytes < counts->live_bytes)
        counts->peak_bytes = counts->live_bytes;
    return memset(memory + 1, 0xa5, bytes);
}

static void release(void *context, void *memory, size_t bytes)
{
    allocation_counts *counts = context;

    counts->live_bytes -= bytes;
    explicit_bzero(memory, bytes);
    free((char *)memory - 1);
}

ingot_allocator counting_allocator(allocation_counts *counts)
{
    return (ingot_allocator){allocate, release, counts};
}

ingot_arena *counted_arena(allocation_counts *counts)
{
    return ingot_arena_create(&(ingot_arena_options){.allocator = counting_allocator(counts)});
}
