#include "tools/convert/cache_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/base/report.h"
#include "tools/convert/files/output_file.h"
#include "tools/convert/files/paths.h"

#ifdef __APPLE__
#define st_mtim st_mtimespec
#endif

#define ENTRY_SUFFIX ".ingot"
#define HEX_DIGITS "0123456789abcdef"

typedef struct {
    uint64_t bytes; /* of all entries */
    char oldest[KEY_DIGITS + sizeof ENTRY_SUFFIX];
    struct timespec oldest_time;
} folder_survey;

key_text cache_key_text(uint64_t key)
{
    key_text text = {""};

    for (int i = KEY_DIGITS; i--; key >>= 4)
        text.digits[i] = HEX_DIGITS[key & 15];
    return text;
}

const char *cache_entry_path(arena_call *call, const char *folder, uint64_t key)
{
    char name[KEY_DIGITS + sizeof ENTRY_SUFFIX] = "";

    text_append(name, sizeof name, "%s" ENTRY_SUFFIX, cache_key_text(key).digits);
    return path_join(call, folder, name);
}

ingot_status cache_lock(arena_call *call, const char *folder, int *descriptor)
{
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return os_fail(call->error, errno, "create the cache folder", folder);
    *descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*descriptor < 0)
        return os_fail(call->error, errno, "open the cache folder", folder);

    ingot_status status = lock_descriptor(call, *descriptor, folder);
    if (status != INGOT_OK)
        close(*descriptor);
    return status;
}

static bool is_key_then(const char *name, const char *suffix)
{
    return strspn(name, HEX_DIGITS) == KEY_DIGITS && strcmp(name + KEY_DIGITS, suffix) == 0;
}

static bool is_earlier(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

/* Removes leftovers on its way. */
static folder_survey survey(DIR *listing)
{
    folder_survey found = {0};

    rewinddir(listing);
    for (const struct dirent *file; (file = readdir(listing));) {
        const char *name = file->d_name;
        struct stat status;

        if (name[0] == '.' && is_key_then(name + 1, ENTRY_SUFFIX PARTIAL_SUFFIX))
            unlinkat(dirfd(listing), name, 0);
        if (!is_key_then(name, ENTRY_SUFFIX) ||
            fstatat(dirfd(listing), name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(status.st_mode))
            continue;
        found.bytes += (uint64_t)status.st_size;
        if (!found.oldest[0] || is_earlier(status.st_mtim, found.oldest_time)) {
            memcpy(found.oldest, name, sizeof found.oldest);
            found.oldest_time = status.st_mtim;
        }
    }
    return found;
}

ingot_status cache_trim(arena_call *call, const char *folder, uint64_t bytes)
{
    DIR *listing = opendir(folder);
    ingot_status status = INGOT_OK;

    if (!listing)
        return os_fail(call->error, errno, "list the cache folder", folder);
    for (folder_survey found; status == INGOT_OK && (found = survey(listing)).bytes > bytes;)
        if (unlinkat(dirfd(listing), found.oldest, 0) != 0 && errno != ENOENT)
            status = os_fail(call->error, errno, "make room in the cache folder", folder);
    closedir(listing);
    return status;
}

void cache_touch(const char *path)
{
    utimensat(AT_FDCWD, path, NULL, 0);
}
