#include "tools/convert/files/file_lock.h"

#include <errno.h>
#include <poll.h>
#include <sys/file.h>
#include <unistd.h>

#include "formats/base/report.h"

ingot_status lock_descriptor(arena_call *call, int descriptor, const char *path)
{
    while (flock(descriptor, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK && errno != EINTR)
            return os_fail(call->error, errno, "lock", path);
        TRY(arena_check_cancelled(call));
        poll(NULL, 0, POLL_MILLISECONDS);
    }
    return INGOT_OK;
}

void unlock_and_close(int descriptor)
{
    flock(descriptor, LOCK_UN);
    close(descriptor);
}
