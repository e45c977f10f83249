/* Locks on files and folders, by which processes take turns. */
#ifndef INGOT_FILES_FILE_LOCK_H
#define INGOT_FILES_FILE_LOCK_H

#include "runtime/memory/arena.h"

/* A call that waits looks so often for a reset. */
enum { POLL_MILLISECONDS = 2 };

/* Takes an exclusive lock, which ends with the process at the latest. A reset ends the wait. */
ingot_status lock_descriptor(arena_call *call, int descriptor, const char *path);

/* Closing alone would leave the lock with any process that another thread has forked meanwhile. */
void unlock_and_close(int descriptor);

#endif
