/* Lists a source that is a folder. */
#ifndef INGOT_FILES_LIST_FOLDER_H
#define INGOT_FILES_LIST_FOLDER_H

#include "runtime/memory/arena.h"

/* Gives a member_list of the files that can be parts of a model, in a creation's memory. Others
 * are left out, so that a result written there does not make it another source. */
ingot_status list_folder(arena_call *call, const char *folder, bool with_subfolders,
                         const void **names, size_t *bytes);

#endif
