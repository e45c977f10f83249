/* The one file that uses zlib. */
#include "tools/cli/input/readers.h"

#ifdef INGOT_ZLIB

#define ZLIB_CONST
#include <limits.h>
#include <zlib.h>

enum { MOST_EXPANSION = 1032 }; /* two bits can stand for 258 bytes, and no fewer */

static ingot_status out_of_memory(arena_call *memory)
{
    return FAIL(memory->error, INGOT_NO_MEMORY, "zlib is out of memory");
}

/* zlib counts in 32 bits, so it gets the buffers in pieces. Returns its last status. */
static int inflate_all(z_stream *stream, const uint8_t *packed_end, const uint8_t *end)
{
    int status = Z_OK;

    while (status == Z_OK) {
        stream->avail_in = (uInt)size_min((size_t)(packed_end - stream->next_in), UINT_MAX);
        stream->avail_out = (uInt)size_min((size_t)(end - stream->next_out), UINT_MAX);
        status = inflate(stream, Z_NO_FLUSH);
    }
    return status;
}

ingot_status inflate_raw(arena_call *memory, const void *packed, size_t packed_bytes, size_t bytes,
                         const void **data)
{
    if (bytes / MOST_EXPANSION > packed_bytes)
        return FAIL(memory->error, INGOT_BAD_INPUT, "damaged: %zu bytes cannot expand to %zu",
                    packed_bytes, bytes);

    uint8_t *expanded = arena_take_block(memory, bytes);
    z_stream stream = {.next_in = packed, .next_out = expanded};
    if (!expanded)
        return INGOT_NO_MEMORY;
    if (inflateInit2(&stream, -MAX_WBITS) != Z_OK)
        return out_of_memory(memory);

    int status = inflate_all(&stream, stream.next_in + packed_bytes, expanded + bytes);
    bool is_whole = status == Z_STREAM_END && stream.next_out == expanded + bytes;
    inflateEnd(&stream);
    if (status == Z_MEM_ERROR)
        return out_of_memory(memory);
    if (!is_whole)
        return FAIL(memory->error, INGOT_BAD_INPUT, "damaged: it does not expand to its %zu bytes",
                    bytes);
    *data = expanded;
    return INGOT_OK;
}

#else

ingot_status inflate_raw(arena_call *memory, const void *packed, size_t packed_bytes, size_t bytes,
                         const void **data)
{
    (void)packed, (void)packed_bytes, (void)bytes, (void)data;
    return LACKS_PACKAGE(memory->error, "reading what is compressed", "zlib1g-dev");
}

#endif
