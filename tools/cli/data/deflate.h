/* Deflate compression, by zlib. In a build without it these fail, and name the package. Their
 * results are blocks of `memory`, a creation. */
#ifndef INGOT_DEFLATE_H
#define INGOT_DEFLATE_H

#include "runtime/memory/arena.h"

/* Expands a bare stream, as in a zip archive, which must give exactly `bytes`. */
ingot_status inflate_raw(arena_call *memory, const void *packed, size_t packed_bytes, size_t bytes,
                         const void **data);

/* Makes a stream with zlib's header and checksum, as in a PNG file. */
ingot_status deflate_zlib(arena_call *memory, const void *data, size_t bytes, void **packed,
                          size_t *packed_bytes);

#endif
