/* The `ingot` program. Exit status: 0 done, 1 failed, 2 wrong usage. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tools/cli/cli.h"
#include "tools/cli/print.h"

static const cli_command commands[] = {
    {"convert", FOR_CONVERT, "SOURCE -o MODEL.ingot", 1,
     "Convert ONNX, Core ML, TFLite or a text embedder", convert_command},
    {"info", FOR_INFO, "MODEL", 1, "Describe a model", info_command},
    {"run", FOR_RUN, "MODEL [NAME=]FILE...", SIZE_MAX, "Run a model on .npy or .npz files",
     run_command},
    {"bench", FOR_BENCH, "MODEL [[NAME=]FILE...]", SIZE_MAX, "Time a model", bench_command},
    {"check", FOR_CHECK, "MODEL DATA", SIZE_MAX, "Compare with expected outputs", check_command},
    {"embed", FOR_EMBED, "MODEL [FILE]", 2, "Turn each line of text into a vector", embed_command},
    {"search", FOR_SEARCH, "MODEL FILE QUERY", 3, "Rank a file's lines against a query",
     search_command},
};

static void print_overview(FILE *stream)
{
    fputs("usage: ingot COMMAND ...\n\n", stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-8s%-25s%s\n", commands[i].name, commands[i].operands,
                commands[i].summary);
    fputs("\nMODEL is a .ingot file, or a SOURCE to convert in memory.\n"
          "`ingot COMMAND --help` lists a command's options.\n",
          stream);
}

static ingot_status print_version(void)
{
    printf("ingot %s\nkernels:", ingot_version());
    for (size_t i = 0; ingot_kernel_set(i); i++)
        printf(" %s", ingot_kernel_set(i));
    putchar('\n');
    return INGOT_OK;
}

/* What cannot fit in the machine is refused, before the system has to kill something. */
static size_t memory_limit(const cli *program)
{
    size_t bytes = (size_t)sysconf(_SC_PHYS_PAGES);

    if (program->options.max_bytes || !size_multiply(&bytes, (uint64_t)sysconf(_SC_PAGESIZE)))
        return program->options.max_bytes;
    return bytes;
}

static ingot_status obey(cli *program, const cli_command *command, int count, char **arguments)
{
    TRY(parse_options(program, command, count, arguments));
    if (program->options.help) {
        printf("usage: ingot %s %s [OPTION...]\n\n%s.\n\n", command->name, command->operands,
               command->summary);
        print_options(command);
        return INGOT_OK;
    }
    if (!program->options.words.count)
        return USAGE_ERROR(program, "no model is named: ingot %s %s", command->name,
                           command->operands);
    if (program->options.words.count > command->most_operands)
        return USAGE_ERROR(program, "unexpected argument \"%s\"",
                           program->options.words.items[command->most_operands]);
    program->arena = ingot_arena_create(&(ingot_arena_options){.max_bytes = memory_limit(program)});
    if (!program->arena)
        return FAIL(&program->error, INGOT_NO_MEMORY, "out of memory");

    ingot_status status = command->run(program);
    ingot_arena_destroy(program->arena); /* while the plug-ins are still loaded */
    return status;
}

static ingot_status dispatch(cli *program, int count, char **arguments)
{
    const char *word = arguments[0];

    if (strcmp(word, "--version") == 0)
        return print_version();
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0) {
        print_overview(stdout);
        return INGOT_OK;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(word, commands[i].name) == 0)
            return obey(program, &commands[i], count - 1, arguments + 1);
    return USAGE_ERROR(program, "unknown command \"%s\"", word);
}

static ingot_status serve(cli *program, int count, char **arguments)
{
    ingot_arena *own = ingot_arena_create(NULL);
    ingot_status status = FAIL(&program->error, INGOT_NO_MEMORY, "out of memory");

    if (own && arena_begin(&program->memory, own, &program->error) == INGOT_OK) {
        status = dispatch(program, count, arguments);
        arena_leave(&program->memory, status);
    }
    ingot_arena_destroy(own);
    if (status == INGOT_OK && (fflush(stdout) != 0 || ferror(stdout)))
        return os_fail(&program->error, errno, "write to standard output", NULL);
    return status;
}

int main(int count, char **arguments)
{
    cli program = {.options = {.relative_tolerance = 1e-3, .absolute_tolerance = 1e-7}};

    setvbuf(stderr, NULL, _IOLBF, BUFSIZ); /* so that a message is written in one piece */
    if (count < 2) {
        print_overview(stderr);
        return 2;
    }
    program.options.convert.text.importer = ingot_text_importer();
    signal(SIGXFSZ, SIG_IGN); /* a limit on file sizes is then an error like a full disk */
    if (serve(&program, count - 1, arguments + 1) == INGOT_OK)
        return 0;
    print_error(&program.error);
    if (program.is_misused)
        fputs("Try `ingot --help`, or `ingot COMMAND --help`.\n", stderr);
    return program.is_misused ? 2 : 1;
}
