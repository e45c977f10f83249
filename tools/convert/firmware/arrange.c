#include "tools/convert/firmware/arrange.h"

#include <stdlib.h>

#include "formats/base/report.h"

/* The search is more than quadratic. Larger graphs do not go into small machines. */
enum { MOST_BUFFERS = 2048 };

typedef struct {
    live_buffer buffer;
    size_t index;
} numbered_buffer;

static bool coexist(const live_buffer *a, const live_buffer *b)
{
    return a->first <= b->last && b->first <= a->last;
}

/* The most bytes that are in use at once, which no arrangement can beat. */
static size_t least_bytes(const numbered_buffer *buffers, size_t count)
{
    size_t most = 0;

    for (size_t i = 0; i < count; i++) {
        live_buffer start = {.first = buffers[i].buffer.first, .last = buffers[i].buffer.first};
        size_t sum = 0;
        for (size_t j = 0; j < count; j++)
            sum += coexist(&start, &buffers[j].buffer) ? buffers[j].buffer.bytes : 0;
        most = size_max(most, sum);
    }
    return most;
}

/* The first offset from `offset` on where a buffer avoids all those before it. */
static size_t first_fit(const numbered_buffer *buffers, size_t index, size_t offset)
{
    const live_buffer *buffer = &buffers[index].buffer;

    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        for (size_t i = 0; i < index; i++) {
            const live_buffer *other = &buffers[i].buffer;
            if (coexist(buffer, other) && offset < other->offset + other->bytes &&
                other->offset < offset + buffer->bytes) {
                offset = other->offset + other->bytes;
                has_moved = true;
            }
        }
    }
    return offset;
}

/* A buffer goes to either end of the least workspace if it can. So in a chain of layers the inputs
 * and outputs change ends, and the room between them stays in one piece. */
static size_t place_in_order(numbered_buffer *buffers, size_t count, size_t least)
{
    size_t end = 0;

    for (size_t i = 0; i < count; i++) {
        live_buffer *buffer = &buffers[i].buffer;
        size_t top = least - buffer->bytes;
        buffer->offset = first_fit(buffers, i, 0);
        if (buffer->offset && first_fit(buffers, i, top) == top)
            buffer->offset = top;
        end = size_max(end, buffer->offset + buffer->bytes);
    }
    return end;
}

static int by_falling_size(const void *left, const void *right)
{
    const numbered_buffer *a = left;
    const numbered_buffer *b = right;

    if (a->buffer.bytes != b->buffer.bytes)
        return a->buffer.bytes > b->buffer.bytes ? -1 : 1;
    return a->index < b->index ? -1 : a->index > b->index;
}

static void try_order(numbered_buffer *trial, size_t count, live_buffer *buffers, size_t *bytes)
{
    size_t end = place_in_order(trial, count, least_bytes(trial, count));

    for (size_t i = 0; i < count && end < *bytes; i++)
        buffers[trial[i].index].offset = trial[i].buffer.offset;
    *bytes = size_min(*bytes, end);
}

ingot_status arrange_buffers(arena_call *call, live_buffer *buffers, size_t count, size_t *bytes)
{
    numbered_buffer *trial = arena_allocate(call, count, sizeof *trial);
    size_t used = 0;

    if (!trial)
        return INGOT_NO_MEMORY;
    *bytes = 0;
    for (size_t i = 0; i < count; i++) {
        if (buffers[i].bytes)
            trial[used++] = (numbered_buffer){buffers[i], i};
        else
            buffers[i].offset = 0;
        *bytes = size_max(*bytes, buffers[i].offset + buffers[i].bytes);
    }
    if (used <= MOST_BUFFERS) {
        try_order(trial, used, buffers, bytes);
        qsort(trial, used, sizeof *trial, by_falling_size);
        try_order(trial, used, buffers, bytes);
    }
    return INGOT_OK;
}
