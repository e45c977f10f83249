/* Decompressing .zst files. */
#ifndef INGOT_HUB_ZSTD_H
#define INGOT_HUB_ZSTD_H

#include "formats/source/listing.h"

/* The result lasts as long as the graph, which failures go to. `name` is for messages. */
member_bytes zstd_decompress(model_graph *graph, const char *name, member_bytes packed);

#endif
