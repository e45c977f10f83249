/* The folder of a compile cache. An entry is named for its key: 16 hexadecimal digits and ".ingot".
 * Readers take no lock, since entries appear whole; whoever adds one locks the folder. */
#ifndef INGOT_CACHE_FOLDER_H
#define INGOT_CACHE_FOLDER_H

#include "runtime/memory/arena.h"
#include "tools/convert/files/file_lock.h"

enum { KEY_DIGITS = 16 };

typedef struct {
    char digits[KEY_DIGITS + 1];
} key_text;

key_text cache_key_text(uint64_t key);

/* NULL if there is no memory. */
const char *cache_entry_path(arena_call *call, const char *folder, uint64_t key);

/* Creates the folder if need be, and locks it until unlock_and_close. */
ingot_status cache_lock(arena_call *call, const char *folder, int *descriptor);

/* With the lock held: removes what killed writers left, then the least recently used entries, until
 * the rest take at most `bytes`. */
ingot_status cache_trim(arena_call *call, const char *folder, uint64_t bytes);

/* Marks an entry as used just now, if the folder can be written. */
void cache_touch(const char *path);

#endif
