#include "tools/convert/files/paths.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static char *copy_of(arena_call *call, const char *text, size_t length, size_t spare)
{
    char *copy = arena_allocate(call, length + spare + 1, 1);

    return copy ? memcpy(copy, text, length) : NULL;
}

char *path_join(arena_call *call, const char *folder, const char *name)
{
    size_t length = strlen(folder);
    char *path = copy_of(call, folder, length, strlen(name) + 1);

    if (path && length && folder[length - 1] != '/')
        path[length++] = '/';
    if (path)
        memcpy(path + length, name, strlen(name) + 1);
    return path;
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

char *path_folder(arena_call *call, const char *path)
{
    size_t length = (size_t)(path_name(path) - path);

    return length ? copy_of(call, path, length > 1 ? length - 1 : 1, 0) : copy_of(call, ".", 1, 0);
}

char *path_resolve(arena_call *call, const char *path, ingot_status *status)
{
    char resolved[PATH_MAX];

    if (!realpath(path, resolved)) {
        *status = os_fail(call->error, errno, "open", path);
        return NULL;
    }

    char *copy = copy_of(call, resolved, strlen(resolved), 0);
    *status = copy ? INGOT_OK : INGOT_NO_MEMORY;
    return copy;
}

bool path_is_folder(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool paths_are_one_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;

    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}
