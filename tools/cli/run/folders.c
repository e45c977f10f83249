/* Folders among the operands. */
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "tools/cli/options/values.h"
#include "tools/cli/output/print.h"
#include "tools/cli/run/run_each.h"
#include "tools/convert/files/paths.h"

typedef struct {
    cli *program;
    word_list files;
    size_t subfolders;
} file_listing;

/* A pipe would hold up the rest. What cannot be looked at is listed, so that its run says why. */
static ingot_status add_entry(file_listing *listing, const char *folder, const char *name)
{
    const char *path = path_join(&listing->program->memory, folder, name);
    struct stat entry;

    if (!path)
        return INGOT_NO_MEMORY;
    if (stat(path, &entry) != 0 || S_ISREG(entry.st_mode))
        return append_word(listing->program, &listing->files, path);
    if (S_ISDIR(entry.st_mode))
        listing->subfolders++;
    else
        print_warning("%s is left out, since it is not a regular file", path);
    return INGOT_OK;
}

static int is_visible(const struct dirent *entry)
{
    return *entry->d_name != '.';
}

static ingot_status add_folder(file_listing *listing, const char *folder)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_visible, alphasort);
    ingot_status status = INGOT_OK;

    if (count < 0)
        return os_fail(&listing->program->error, errno, "list", folder);
    for (int i = 0; i < count; i++) {
        status = status == INGOT_OK ? add_entry(listing, folder, entries[i]->d_name) : status;
        free(entries[i]);
    }
    free(entries);
    return status;
}

ingot_status expand_folders(cli *program, word_list operands, word_list *files, bool *had_folder)
{
    file_listing listing = {.program = program};

    *had_folder = false;
    for (size_t i = 0; i < operands.count; i++) {
        const char *path = operands.items[i];
        bool is_folder = path_is_folder(path);
        TRY(is_folder ? add_folder(&listing, path) : append_word(program, &listing.files, path));
        *had_folder |= is_folder;
    }
    if (listing.subfolders)
        print_warning("subfolders are left out, %zu in all; FOLDER/* would name them",
                      listing.subfolders);
    if (*had_folder && !listing.files.count)
        return FAIL(&program->error, INGOT_BAD_INPUT, "%s: the folder has no files",
                    operands.items[0]);
    *files = listing.files;
    return INGOT_OK;
}
