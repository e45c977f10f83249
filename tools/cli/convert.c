/* ingot convert */
#include "tools/cli/cli.h"
#include "tools/cli/print.h"

enum { KEY_COLUMNS = 15 };

static void print_choice(void *context, const char *key, const char *text)
{
    (void)context;
    print_note(key, KEY_COLUMNS, text);
}

ingot_status convert_command(cli *program)
{
    cli_options *options = &program->options;

    if (!options->output)
        return USAGE_ERROR(program, "name the file to write, with -o MODEL.ingot");
    options->convert.note = print_choice;
    return ingot_convert_file(program->arena, options->words.items[0], options->output,
                              &options->convert, &program->error);
}
