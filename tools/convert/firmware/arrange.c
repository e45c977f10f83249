#include "tools/convert/firmware/arrange.h"

#include <stdlib.h>

#include "formats/base/report.h"

/* The search is more than quadratic. Larger graphs do not go into small machines. */
enum { MOST_SPANS = 2048 };

typedef struct {
    live_buffer span;
    size_t index;
} numbered_span;

static bool coexist(const live_buffer *a, const live_buffer *b)
{
    return a->first <= b->last && b->first <= a->last;
}

/* The most bytes that are in use at once, which no arrangement can beat. */
static size_t least_bytes(const numbered_span *spans, size_t count)
{
    size_t most = 0;

    for (size_t i = 0; i < count; i++) {
        live_buffer start = {.first = spans[i].span.first, .last = spans[i].span.first};
        size_t sum = 0;
        for (size_t j = 0; j < count; j++)
            sum += coexist(&start, &spans[j].span) ? spans[j].span.bytes : 0;
        most = size_max(most, sum);
    }
    return most;
}

/* The first offset from `offset` on where a span avoids all those before it. */
static size_t first_fit(const numbered_span *spans, size_t index, size_t offset)
{
    const live_buffer *span = &spans[index].span;

    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        for (size_t i = 0; i < index; i++) {
            const live_buffer *other = &spans[i].span;
            if (coexist(span, other) && offset < other->offset + other->bytes &&
                other->offset < offset + span->bytes) {
                offset = other->offset + other->bytes;
                has_moved = true;
            }
        }
    }
    return offset;
}

/* A span goes to either end of the least workspace if it can. So in a chain of layers the inputs
 * and outputs change ends, and the room between them stays in one piece. */
static size_t place_in_order(numbered_span *spans, size_t count, size_t least)
{
    size_t end = 0;

    for (size_t i = 0; i < count; i++) {
        live_buffer *span = &spans[i].span;
        size_t top = least - span->bytes;
        span->offset = first_fit(spans, i, 0);
        if (span->offset && first_fit(spans, i, top) == top)
            span->offset = top;
        end = size_max(end, span->offset + span->bytes);
    }
    return end;
}

static int by_falling_size(const void *left, const void *right)
{
    const numbered_span *a = left;
    const numbered_span *b = right;

    if (a->span.bytes != b->span.bytes)
        return a->span.bytes > b->span.bytes ? -1 : 1;
    return a->index < b->index ? -1 : a->index > b->index;
}

static void try_order(numbered_span *trial, size_t count, live_buffer *spans, size_t *bytes)
{
    size_t end = place_in_order(trial, count, least_bytes(trial, count));

    for (size_t i = 0; i < count && end < *bytes; i++)
        spans[trial[i].index].offset = trial[i].span.offset;
    *bytes = size_min(*bytes, end);
}

ingot_status arrange_buffers(arena_call *call, live_buffer *spans, size_t count, size_t *bytes)
{
    numbered_span *trial = arena_allocate(call, count, sizeof *trial);
    size_t used = 0;

    if (!trial)
        return INGOT_NO_MEMORY;
    *bytes = 0;
    for (size_t i = 0; i < count; i++) {
        if (spans[i].bytes)
            trial[used++] = (numbered_span){spans[i], i};
        else
            spans[i].offset = 0;
        *bytes = size_max(*bytes, spans[i].offset + spans[i].bytes);
    }
    if (used <= MOST_SPANS) {
        try_order(trial, used, spans, bytes);
        qsort(trial, used, sizeof *trial, by_falling_size);
        try_order(trial, used, spans, bytes);
    }
    return INGOT_OK;
}
