#include "tools/convert/files/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/base/report.h"
#include "formats/base/sizes.h"
#include "tools/convert/files/file_lock.h"
#include "tools/convert/files/paths.h"

enum {
    BUFFER_BYTES = 1 << 16,
    LARGEST_WRITE = 1 << 22, /* a reset is noticed between writes */
    LONGEST_STEM = 200,      /* of a partial name, which must fit where the whole name does */
};

static ingot_status write_failed(const output_file *file)
{
    return os_fail(file->call->error, errno, "write", file->path);
}

/* While we waited for the lock, its holder may have renamed or removed the file. */
static ingot_status still_has_name(const output_file *file, bool *is_ours)
{
    struct stat held;
    struct stat named;

    *is_ours = false;
    if (fstat(file->descriptor, &held) != 0)
        return write_failed(file);
    if (lstat(file->partial, &named) != 0)
        return errno == ENOENT ? INGOT_OK : write_failed(file);
    *is_ours = held.st_dev == named.st_dev && held.st_ino == named.st_ino;
    return INGOT_OK;
}

/* Makes the partial file, or else opens the one that is there, which may be another user's. */
static int open_partial(const char *path, bool *is_new)
{
    enum { FLAGS = O_NOFOLLOW | O_CLOEXEC | O_NONBLOCK };

    for (;;) {
        int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | FLAGS, 0666);
        *is_new = descriptor >= 0;
        if (*is_new || errno != EEXIST)
            return descriptor;
        descriptor = open(path, O_WRONLY | FLAGS); /* NFS locks only what can be written */
        if (descriptor < 0 && errno == EACCES)
            descriptor = open(path, O_RDONLY | FLAGS);
        if (descriptor >= 0 || errno != ENOENT)
            return descriptor;
    }
}

/* A leftover is removed and not reused, since its owner and its mode may be anything. */
static ingot_status claim_partial(output_file *file)
{
    for (;;) {
        bool is_new = false;
        bool is_ours = false;
        file->descriptor = open_partial(file->partial, &is_new);
        if (file->descriptor < 0)
            return write_failed(file);

        ingot_status status = lock_descriptor(file->call, file->descriptor, file->path);
        if (status == INGOT_OK)
            status = still_has_name(file, &is_ours);
        if (is_ours && is_new)
            return INGOT_OK;
        if (is_ours && unlink(file->partial) != 0)
            status = os_fail(file->call->error, errno, "remove", file->partial);
        else if (is_new && status == INGOT_SYSTEM_ERROR)
            unlink(file->partial);
        unlock_and_close(file->descriptor);
        TRY(status);
    }
}

/* Nothing here blocks for long, so that a reset can end the wait for a pipe's reader. */
static ingot_status open_in_place(output_file *file, bool is_pipe)
{
    while ((file->descriptor = open(file->path, O_WRONLY | O_CLOEXEC | O_NONBLOCK)) < 0) {
        if (!is_pipe || errno != ENXIO)
            return write_failed(file);
        TRY(arena_check_cancelled(file->call));
        poll(NULL, 0, POLL_MILLISECONDS);
    }
    return INGOT_OK;
}

static ingot_status name_partial(output_file *file, bool exists)
{
    char name[LONGEST_STEM + sizeof PARTIAL_SUFFIX + 1] = "";
    ingot_status status = INGOT_OK;

    file->destination = exists ? path_resolve(file->call, file->path, &status) : file->path;
    if (!file->destination)
        return status;
    text_append(name, sizeof name, ".%.*s" PARTIAL_SUFFIX, LONGEST_STEM,
                path_name(file->destination));
    file->folder = path_folder(file->call, file->destination);
    file->partial = file->folder ? path_join(file->call, file->folder, name) : NULL;
    return file->partial ? INGOT_OK : INGOT_NO_MEMORY;
}

ingot_status output_partial_path(arena_call *call, const char *path, const char **partial)
{
    output_file file = {.call = call, .path = path};
    struct stat old;
    bool exists = stat(path, &old) == 0;

    if (!exists || S_ISREG(old.st_mode))
        TRY(name_partial(&file, exists));
    *partial = file.partial;
    return INGOT_OK;
}

ingot_status output_open(arena_call *call, const char *path, output_file *file)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;

    *file = (output_file){.call = call, .path = path};
    if (!exists && errno != ENOENT)
        return write_failed(file);
    file->buffer = arena_allocate(call, BUFFER_BYTES, 1);
    if (!file->buffer)
        return INGOT_NO_MEMORY;
    if (exists && !S_ISREG(old.st_mode))
        return open_in_place(file, S_ISFIFO(old.st_mode));
    TRY(name_partial(file, exists));
    TRY(claim_partial(file));
    if (exists) /* the owner must be able to reclaim it; and some file systems have no modes */
        (void)fchmod(file->descriptor, (old.st_mode & 0777) | S_IRUSR);
    return INGOT_OK;
}

static ingot_status write_all(const output_file *file, const char *data, size_t bytes)
{
    while (bytes) {
        TRY(arena_check_cancelled(file->call));

        ssize_t written = write(file->descriptor, data, size_min(bytes, LARGEST_WRITE));
        if (written < 0 && errno == EAGAIN)
            poll(&(struct pollfd){.fd = file->descriptor, .events = POLLOUT}, 1, POLL_MILLISECONDS);
        else if (written < 0 && errno != EINTR)
            return write_failed(file);
        data += written < 0 ? 0 : written;
        bytes -= written < 0 ? 0 : (size_t)written;
    }
    return INGOT_OK;
}

static ingot_status flush(output_file *file)
{
    size_t bytes = file->buffered;

    file->buffered = 0;
    return write_all(file, file->buffer, bytes);
}

ingot_status output_write(void *context, const void *data, size_t bytes)
{
    output_file *file = context;

    if (bytes > BUFFER_BYTES - file->buffered)
        TRY(flush(file));
    if (bytes > BUFFER_BYTES)
        return write_all(file, data, bytes);
    if (bytes)
        memcpy(file->buffer + file->buffered, data, bytes);
    file->buffered += bytes;
    return INGOT_OK;
}

ingot_status output_rewrite_start(output_file *file, const void *data, size_t bytes)
{
    TRY(flush(file));
    if (lseek(file->descriptor, 0, SEEK_SET) != 0)
        return write_failed(file);
    return write_all(file, data, bytes);
}

/* Makes the rename last through a power cut. The file is in place either way. */
static void sync_folder(const char *folder)
{
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (descriptor >= 0) {
        fsync(descriptor);
        close(descriptor);
    }
}

sigset_t hold_signals(void)
{
    sigset_t all;
    sigset_t before;

    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    return before;
}

void release_signals(const sigset_t *before)
{
    sigprocmask(SIG_SETMASK, before, NULL);
}

static ingot_status complete(output_file *file)
{
    TRY(flush(file));
    return file->partial && fsync(file->descriptor) != 0 ? write_failed(file) : INGOT_OK;
}

static ingot_status publish_or_discard(const output_file *file, ingot_status status)
{
    if (!file->partial)
        return status;
    if (status == INGOT_OK && rename(file->partial, file->destination) != 0)
        status = write_failed(file);
    if (status != INGOT_OK)
        unlink(file->partial);
    return status;
}

ingot_status output_close_all(output_file *files, size_t count, ingot_status status)
{
    for (size_t i = 0; i < count && status == INGOT_OK; i++)
        status = complete(&files[i]);

    sigset_t before = hold_signals(); /* or one could leave new files beside old ones */
    for (size_t i = 0; i < count; i++)
        status = publish_or_discard(&files[i], status);
    release_signals(&before);
    for (size_t i = 0; i < count; i++) {
        if (status == INGOT_OK && files[i].partial)
            sync_folder(files[i].folder);
        unlock_and_close(files[i].descriptor);
    }
    return status;
}

ingot_status output_close(output_file *file, ingot_status status)
{
    return output_close_all(file, 1, status);
}
