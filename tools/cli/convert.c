/* ingot convert */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "tools/cli/cli.h"
#include "tools/cli/print.h"
#include "tools/convert/paths.h"

enum { KEY_COLUMNS = 15 };

static void print_choice(void *context, const char *key, const char *text)
{
    (void)context;
    print_note(key, KEY_COLUMNS, text);
}

/* The folders that lead to a prefix. */
static ingot_status make_folders(cli *program, const char *prefix)
{
    const char *folder = path_folder(&program->memory, prefix);
    char *path = folder ? path_join(&program->memory, folder, "") : NULL;

    if (!path)
        return INGOT_NO_MEMORY;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (!path_is_folder(path) && mkdir(path, 0777) != 0 && errno != EEXIST)
            return os_fail(&program->error, errno, "create the folder", path);
        *slash = '/';
    }
    return INGOT_OK;
}

ingot_status convert_command(cli *program)
{
    cli_options *options = &program->options;
    const char *source = options->words.items[0];

    if (!options->output && !options->c_prefix)
        return USAGE_ERROR(program, "name what to write, with -o MODEL.ingot or --emit-c PREFIX");
    options->convert.note = print_choice;
    if (options->c_prefix) {
        TRY(make_folders(program, options->c_prefix));
        TRY(ingot_convert_to_c(program->arena, source, options->c_prefix, &options->convert,
                               &program->error));
        options->convert.note = NULL;
    }
    if (!options->output)
        return INGOT_OK;
    return ingot_convert_to_file(program->arena, source, options->output, &options->convert,
                                 &program->error);
}
