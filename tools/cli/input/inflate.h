/* Expanding deflate streams, by zlib. */
#ifndef INGOT_INFLATE_H
#define INGOT_INFLATE_H

#include "runtime/memory/arena.h"

/* Expands a bare stream, as in a zip archive, which must give exactly `bytes`. The result is a
 * block of `memory`, a creation. In a build without zlib it fails, and names the package. */
ingot_status inflate_raw(arena_call *memory, const void *packed, size_t packed_bytes, size_t bytes,
                         const void **data);

#endif
