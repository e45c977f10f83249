/* An embedder's folder, unpacked into a temporary one. What it converts to must open as an
 * embedder, which then embeds. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "formats/base/report.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/packed_folder.h"
#include "tests/fuzz/text_trial.h"
#include "tests/fuzz/trial.h"
#include "tests/fuzz/watchdog.h"
#include "tools/convert/ingot_convert.h"

enum { MOST_PATHS = 32, MOST_NAME_BYTES = 64, PATH_BYTES = 1024 };

/* The folder itself, then all that was made in it. */
typedef struct {
    char paths[MOST_PATHS][PATH_BYTES];
    size_t count;
} temporary_folder;

static const char *add_path(temporary_folder *folder, const char *name, size_t length)
{
    char *path = folder->paths[folder->count++];

    *path = '\0';
    text_append(path, PATH_BYTES, "%s/%.*s", folder->paths[0], (int)length, name);
    return path;
}

/* A name that might lead out of the folder is passed over. */
static void unpack_file(temporary_folder *folder, const char *start, const char *end)
{
    const char *name_end = memchr(start, '\n', size_min((size_t)(end - start), MOST_NAME_BYTES));
    char name[MOST_NAME_BYTES] = "";

    if (!name_end || folder->count + 2 > MOST_PATHS)
        return;
    memcpy(name, start, (size_t)(name_end - start));
    if (strstr(name, ".."))
        return;
    if (strchr(name, '/'))
        mkdir(add_path(folder, name, strcspn(name, "/")), S_IRWXU);

    FILE *file = fopen(add_path(folder, name, strlen(name)), "wb");
    if (file) {
        (void)fwrite(name_end + 1, 1, (size_t)(end - name_end - 1), file);
        (void)fclose(file);
    }
}

static const char *next_mark(const char *at, const char *end)
{
    for (; (size_t)(end - at) >= strlen(PACKED_FILE_MARK); at++)
        if (*at == '\n' && memcmp(at, PACKED_FILE_MARK, strlen(PACKED_FILE_MARK)) == 0)
            return at;
    return end;
}

static void unpack_folder(temporary_folder *folder, const char *start, const char *end)
{
    const char *parent = getenv("TMPDIR");

    text_append(folder->paths[0], PATH_BYTES, "%s/ingot-fuzz-XXXXXX", parent ? parent : "/tmp");
    if (!mkdtemp(folder->paths[folder->count++]))
        abort();
    for (const char *mark = next_mark(start, end); mark != end;) {
        start = mark + strlen(PACKED_FILE_MARK);
        mark = next_mark(start, end);
        unpack_file(folder, start, mark);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    /* The length chooses the options. */
    ingot_convert_options options = {.text = {.importer = ingot_text_importer(),
                                              .prompt = bytes % 3 ? NULL : "q ",
                                              .dimensions = bytes % 5 ? 0 : 1}};
    temporary_folder folder = {0};
    ingot_arena *arena = trial_arena();
    ingot_converted converted;
    ingot_error error;

    unpack_folder(&folder, (const char *)data, (const char *)data + bytes);
    watchdog_start(arena);

    ingot_status status =
        ingot_convert_to_memory(arena, folder.paths[0], &options, &converted, &error);
    bool is_converted = !watchdog_stop() && status == INGOT_OK;
    while (folder.count)
        (void)remove(folder.paths[--folder.count]);
    status = is_converted ? text_trial_run(converted.data, converted.bytes, &error) : INGOT_OK;
    if (status == INGOT_UNSUPPORTED) /* the folder of another model gives a plain graph */
        status = trial_run(converted.data, converted.bytes, &error);
    if (status != INGOT_OK) {
        fprintf(stderr, "the converted folder does not open: %s\n", error.message);
        abort();
    }
    ingot_arena_destroy(arena);
    return 0;
}
