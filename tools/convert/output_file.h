/* Writes a file so that it appears whole or not at all.
 *
 * The bytes go to ".NAME.partial" beside the destination, which is synced and renamed. That name is
 * always the same, so the next writer reclaims what a killed one left; and it is locked, so writers
 * take turns. A destination that is a device or a pipe is simply written to. */
#ifndef INGOT_OUTPUT_FILE_H
#define INGOT_OUTPUT_FILE_H

#include "runtime/arena.h"

#define PARTIAL_SUFFIX ".partial"

typedef struct {
    arena_call *call;
    const char *path;        /* as the user gave it */
    const char *destination; /* with links followed */
    const char *folder;
    const char *partial; /* NULL when writing in place */
    int descriptor;
    char *buffer;
    size_t buffered;
} output_file;

/* `call` is a creation. After success, output_close must follow. */
ingot_status output_open(arena_call *call, const char *path, output_file *file);

/* `context` is an output_file. */
ingot_status output_write(void *context, const void *data, size_t bytes);

/* Replaces the first bytes, as the last write to a file that is not written in place. */
ingot_status output_rewrite_start(output_file *file, const void *data, size_t bytes);

/* Publishes the file if `status` is INGOT_OK, and otherwise discards it. Returns the outcome. */
ingot_status output_close(output_file *file, ingot_status status);

#endif
