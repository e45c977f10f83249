/* ingot convert */
#include "tools/cli/cli.h"

ingot_status convert_command(cli *program)
{
    const cli_options *options = &program->options;

    if (!options->output)
        return USAGE_ERROR(program, "name the file to write, with -o MODEL.ingot");
    return ingot_convert_file(program->arena, options->words.items[0], options->output,
                              &options->convert, &program->error);
}
