/* File names, in a creation's memory. NULL means that the failure has been reported. */
#ifndef INGOT_FILES_PATHS_H
#define INGOT_FILES_PATHS_H

#include "runtime/memory/arena.h"

/* "folder/name" */
char *path_join(arena_call *call, const char *folder, const char *name);

/* What comes before the last component: at least "." or "/". */
char *path_folder(arena_call *call, const char *path);

/* The last component, inside `path`. */
const char *path_name(const char *path);

/* The absolute path of an existing file, with no links in it. */
char *path_resolve(arena_call *call, const char *path, ingot_status *status);

bool path_is_folder(const char *path);

/* Whether both exist, and are one file. */
bool paths_are_one_file(const char *a, const char *b);

#endif
