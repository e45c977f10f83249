/* A model to convert: its bytes, and the files beside it that it refers to. */
#ifndef INGOT_SOURCE_H
#define INGOT_SOURCE_H

#include "formats/source/importers.h"
#include "runtime/memory/arena.h"

typedef struct companion_file {
    struct companion_file *next;
    const char *name; /* from the source's folder */
    const char *path;
    const os_mapping *mapping;
    bool is_named_by_member; /* as external weights are, by the ONNX file in a folder */
} companion_file;

typedef struct {
    arena_call *call;
    import_source content;
    const char *path;           /* NULL in memory */
    const char *folder;         /* NULL if it may refer to nothing */
    companion_file *companions; /* those opened so far */
} model_source;

/* Maps a file, for as long as the creation's memory lasts, or lists a folder. A file of weights
 * that is no model by itself stands for its folder. */
ingot_status source_open(arena_call *call, const char *path, model_source *source);

/* Maps a file by a name from inside the model, once. With links followed, it must lie under the
 * model's folder, or under the one that the model's own link leads to, as in a Hugging Face cache.
 * `member` is the model's file if the source is a folder, and otherwise NULL. */
ingot_status source_open_companion(model_source *source, const char *member, const char *name,
                                   const os_mapping **result);

/* Maps a file of the folder, or one with an absolute path, once, wherever its links lead. */
ingot_status source_open_member(model_source *source, const char *name, const os_mapping **result);

/* Whether `path` is the source or one of its opened companions, under any name. */
bool source_includes(const model_source *source, const char *path);

#endif
