/* ingot convert */
#include "tools/cli/model/load.h"
#include "tools/cli/output/cleanup.h"
#include "tools/cli/output/print.h"
#include "tools/convert/files/paths.h"
#include "tools/convert/firmware/emit_c.h"
#include "tools/convert/pipeline.h"

enum { KEY_COLUMNS = 15 };

static void print_choice(void *context, const char *key, const char *text)
{
    (void)context;
    print_note(key, KEY_COLUMNS, text);
}

static ingot_status prepare_for_c(arena_call *memory, const char *prefix)
{
    const char *folder = path_folder(memory, prefix);

    TRY(folder ? make_output_folder(memory, folder) : INGOT_NO_MEMORY);
    for (size_t part = 0; part < C_FILE_COUNT; part++) {
        const char *path = emit_c_path(memory, prefix, part);
        TRY(path ? expect_output(memory, path) : INGOT_NO_MEMORY);
    }
    return INGOT_OK;
}

ingot_status convert_command(cli *program)
{
    cli_options *options = &program->options;
    const char *source = options->words.items[0];

    if (!options->output && !options->c_prefix)
        return USAGE_ERROR(program, "name what to write, with -o MODEL.ingot or --emit-c PREFIX");
    TRY(read_labels(program));
    options->convert.note = print_choice;
    if (options->c_prefix)
        TRY(prepare_for_c(&program->memory, options->c_prefix));
    if (options->output)
        TRY(expect_output(&program->memory, options->output));
    return convert_to_files(program->arena, source, options->output, options->c_prefix,
                            &options->convert, &program->error);
}
