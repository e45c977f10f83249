/* The C library's heap, as an allocator. */
#include "runtime/os/os.h"

#if HAS_OS

#include <stdlib.h>

static void *heap_allocate(void *context, size_t bytes)
{
    (void)context;
    return malloc(bytes);
}

static void heap_release(void *context, void *memory, size_t bytes)
{
    (void)context;
    (void)bytes;
    free(memory);
}

ingot_allocator os_heap(void)
{
    return (ingot_allocator){heap_allocate, heap_release, NULL};
}

#endif
