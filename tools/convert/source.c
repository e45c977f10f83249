#include "tools/convert/source.h"

#include <string.h>

#include "formats/flat/report.h"
#include "tools/convert/paths.h"

ingot_status source_open(arena_call *call, const char *path, model_source *source)
{
    os_mapping *mapping = NULL;

    if (!path)
        return FAIL(call->error, INGOT_BAD_ARGUMENT, "the source's path is NULL");
    TRY(arena_map(call, path, &mapping));
    *source =
        (model_source){call, path, path_folder(call, path), mapping->data, mapping->bytes, NULL};
    return source->folder ? INGOT_OK : INGOT_NO_MEMORY;
}

static bool climbs_out(const char *name)
{
    int depth = 0;

    for (const char *part = name; *part && depth >= 0; part += strspn(part, "/")) {
        size_t length = strcspn(part, "/");
        if (length == 2 && strncmp(part, "..", 2) == 0)
            depth--;
        else if (length > 1 || *part != '.')
            depth++;
        part += length;
    }
    return depth < 0 || *name == '/';
}

static bool lies_under(const char *path, const char *folder)
{
    size_t length = strlen(folder);

    return strncmp(path, folder, length) == 0 && (path[length] == '/' || length == 1);
}

static ingot_status leaves_folder(const model_source *source, const char *name)
{
    return FAIL(source->call->error, INGOT_BAD_MODEL,
                "the file \"%s\" lies outside the model's folder", name);
}

static ingot_status locate(const model_source *source, const char *name, const char **path)
{
    arena_call *call = source->call;
    ingot_status status = INGOT_NO_MEMORY;

    if (climbs_out(name))
        return leaves_folder(source, name);

    const char *joined = path_join(call, source->folder, name);
    *path = joined ? path_resolve(call, joined, &status) : NULL;
    const char *folder = *path ? path_resolve(call, source->folder, &status) : NULL;
    if (!folder || lies_under(*path, folder))
        return status;
    if (!source->path)
        return leaves_folder(source, name);

    const char *target = path_resolve(call, source->path, &status);
    if (!target)
        return status;
    folder = path_folder(call, target);
    if (!folder)
        return INGOT_NO_MEMORY;
    return lies_under(*path, folder) ? INGOT_OK : leaves_folder(source, name);
}

ingot_status source_open_companion(model_source *source, const char *name,
                                   const os_mapping **result)
{
    const char *path = NULL;
    os_mapping *mapping = NULL;

    for (const companion_file *file = source->companions; file; file = file->next) {
        *result = file->mapping;
        if (strcmp(file->name, name) == 0)
            return INGOT_OK;
    }
    if (!source->folder)
        return FAIL(source->call->error, INGOT_BAD_ARGUMENT,
                    "it is in the file \"%s\", and the options name no folder", name);
    TRY(locate(source, name, &path));
    TRY(arena_map(source->call, path, &mapping));

    companion_file *file = arena_allocate(source->call, 1, sizeof *file);
    const char *kept = file ? path_join(source->call, "", name) : NULL;
    if (!kept)
        return INGOT_NO_MEMORY;
    *file = (companion_file){source->companions, kept, path, mapping};
    source->companions = file;
    *result = mapping;
    return INGOT_OK;
}

bool source_includes(const model_source *source, const char *path)
{
    for (const companion_file *file = source->companions; file; file = file->next)
        if (paths_are_one_file(file->path, path))
            return true;
    return source->path && paths_are_one_file(source->path, path);
}
