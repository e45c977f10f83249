/* A model to convert: its bytes, and the files beside it that it refers to. */
#ifndef INGOT_SOURCE_H
#define INGOT_SOURCE_H

#include "runtime/arena.h"

typedef struct companion_file {
    struct companion_file *next;
    const char *name; /* in the model */
    const char *path;
    const os_mapping *mapping;
} companion_file;

typedef struct {
    arena_call *call;
    const char *path;   /* NULL in memory */
    const char *folder; /* NULL if it may refer to nothing */
    const void *data;
    size_t bytes;
    companion_file *companions; /* those opened so far */
} model_source;

/* Maps the file, for as long as the creation's memory lasts. */
ingot_status source_open(arena_call *call, const char *path, model_source *source);

/* Maps a file by a name from inside the model, once. With links followed, it must lie under the
 * model's folder, or under the one that the model's own link leads to, as in a Hugging Face cache.
 */
ingot_status source_open_companion(model_source *source, const char *name,
                                   const os_mapping **result);

/* Whether `path` is the source or one of its opened companions, under any name. */
bool source_includes(const model_source *source, const char *path);

#endif
