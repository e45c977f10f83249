/* One table of options gives both the parser and the help. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/cli.h"
#include "tools/convert/passes.h"

enum {
    FOR_RUNNERS = FOR_RUN | FOR_BENCH | FOR_CHECK,
    FOR_ALL = FOR_CONVERT | FOR_INFO | FOR_RUNNERS,
    MOST_RUNS = 10000000,
};

typedef struct option_row option_row;

struct option_row {
    const char *name;
    const char *value; /* its placeholder, or NULL for a switch */
    unsigned commands;
    ingot_status (*take)(cli *program, const option_row *option, const char *value);
    size_t field; /* in cli_options, for the plain kinds */
    const char *help;
};

static void *field_of(cli *program, const option_row *option)
{
    return (char *)&program->options + option->field;
}

static bool read_number(const char *text, int64_t least, int64_t most, int64_t *number)
{
    char *end = NULL;

    errno = 0;
    *number = strtoll(text, &end, 10);
    return end != text && !*end && !errno && *number >= least && *number <= most;
}

/* A copy of an array, with room for one more element. */
static void *extended(cli *program, const void *items, size_t count, size_t size)
{
    bool is_full = (count & (count - 1)) == 0; /* the room doubles */
    void *larger = is_full ? arena_allocate(&program->memory, 2 * count + 1, size) : (void *)items;

    return larger && is_full && count ? memcpy(larger, items, count * size) : larger;
}

static ingot_status append_word(cli *program, word_list *list, const char *word)
{
    list->items = extended(program, list->items, list->count, sizeof *list->items);
    if (!list->items)
        return INGOT_NO_MEMORY;
    list->items[list->count++] = word;
    return INGOT_OK;
}

/* Splits a copy of `text` at its commas. */
static ingot_status append_words(cli *program, word_list *list, const char *text)
{
    char *copy = arena_allocate(&program->memory, strlen(text) + 1, 1);

    if (!copy)
        return INGOT_NO_MEMORY;
    memcpy(copy, text, strlen(text) + 1);
    for (char *comma; (comma = strchr(copy, ',')); copy = comma + 1) {
        *comma = '\0';
        TRY(append_word(program, list, copy));
    }
    return append_word(program, list, copy);
}

static ingot_status take_switch(cli *program, const option_row *option, const char *value)
{
    (void)value;
    *(bool *)field_of(program, option) = true;
    return INGOT_OK;
}

static ingot_status take_allow_custom(cli *program, const option_row *option, const char *value)
{
    (void)option;
    (void)value;
    program->options.convert.allow_custom = true;
    return INGOT_OK;
}

static ingot_status take_text(cli *program, const option_row *option, const char *value)
{
    *(const char **)field_of(program, option) = value;
    return INGOT_OK;
}

static ingot_status take_word(cli *program, const option_row *option, const char *value)
{
    return append_word(program, field_of(program, option), value);
}

static ingot_status take_count(cli *program, const option_row *option, const char *value)
{
    int64_t number = 0;

    if (!read_number(value, 1, MOST_RUNS, &number))
        return USAGE_ERROR(program, "%s takes a number from 1 to %d, not \"%s\"", option->name,
                           MOST_RUNS, value);
    *(uint32_t *)field_of(program, option) = (uint32_t)number;
    return INGOT_OK;
}

static ingot_status take_tolerance(cli *program, const option_row *option, const char *value)
{
    char *end = NULL;
    double number = strtod(value, &end);

    if (end == value || *end || !(number >= 0))
        return USAGE_ERROR(program, "%s takes a number of 0 or more, not \"%s\"", option->name,
                           value);
    *(double *)field_of(program, option) = number;
    return INGOT_OK;
}

static ingot_status take_state(cli *program, const option_row *option, const char *value)
{
    ingot_convert_options *convert = &program->options.convert;
    size_t length = strcspn(value, "=");

    if (!length || !value[length])
        return USAGE_ERROR(program, "%s takes OUTPUT=INPUT, not \"%s\"", option->name, value);

    char *output = arena_allocate(&program->memory, length + 1, 1);
    ingot_state *list = extended(program, convert->states, convert->state_count, sizeof *list);
    if (!output || !list)
        return INGOT_NO_MEMORY;
    list[convert->state_count++] = (ingot_state){memcpy(output, value, length), value + length + 1};
    convert->states = list;
    return INGOT_OK;
}

static ingot_status take_limit(cli *program, const option_row *option, const char *value)
{
    int64_t megabytes = 0;

    if (!read_number(value, 1, (int64_t)(SIZE_MAX >> 20), &megabytes))
        return USAGE_ERROR(program, "%s takes a number of MiB, not \"%s\"", option->name, value);
    program->options.max_bytes = (size_t)megabytes << 20;
    return INGOT_OK;
}

static ingot_status take_threads(cli *program, const option_row *option, const char *value)
{
    int64_t number = INGOT_THREADS_AUTO;

    if (strcmp(value, "auto") != 0 && !read_number(value, 1, INGOT_MAX_THREADS, &number))
        return USAGE_ERROR(program, "%s takes \"auto\" or a number from 1 to %d, not \"%s\"",
                           option->name, INGOT_MAX_THREADS, value);
    program->options.threads = (int32_t)number;
    return INGOT_OK;
}

static ingot_status take_dimension(cli *program, const option_row *option, const char *value)
{
    ingot_convert_options *convert = &program->options.convert;
    const char *equals = strrchr(value, '=');
    int64_t size = 0;

    if (!equals || equals == value || !read_number(equals + 1, 0, INT64_MAX, &size))
        return USAGE_ERROR(program, "%s takes NAME=N, not \"%s\"", option->name, value);

    size_t length = (size_t)(equals - value);
    char *name = arena_allocate(&program->memory, length + 1, 1);
    ingot_dimension *list =
        extended(program, convert->dimensions, convert->dimension_count, sizeof *list);
    if (!name || !list)
        return INGOT_NO_MEMORY;
    list[convert->dimension_count++] = (ingot_dimension){memcpy(name, value, length), size};
    convert->dimensions = list;
    return INGOT_OK;
}

static ingot_status take_outputs(cli *program, const option_row *option, const char *value)
{
    ingot_convert_options *convert = &program->options.convert;
    word_list names = {(const char **)convert->outputs, convert->output_count};

    (void)option;
    TRY(append_words(program, &names, value));
    convert->outputs = names.items;
    convert->output_count = names.count;
    return INGOT_OK;
}

#define PASS_FLAG(name, flag, rule) {name, flag},
#define PASS_WORD(name, flag, rule) ", " name

static ingot_status take_skipped(cli *program, const option_row *option, const char *value)
{
    static const struct {
        const char *name;
        uint32_t flags;
    } passes[] = {{"all", UINT32_MAX}, PASS_LIST(PASS_FLAG)};
    word_list names = {0};

    TRY(append_words(program, &names, value));
    for (size_t i = 0; i < names.count; i++) {
        size_t pass = 0;
        while (pass < COUNT_OF(passes) && strcmp(names.items[i], passes[pass].name) != 0)
            pass++;
        if (pass == COUNT_OF(passes))
            return USAGE_ERROR(program, "%s: no pass is named \"%s\"", option->name,
                               names.items[i]);
        program->options.convert.skipped_passes |= passes[pass].flags;
    }
    return INGOT_OK;
}

#define FIELD(name) offsetof(cli_options, name)

static const option_row options[] = {
    {"-o", "MODEL.ingot", FOR_CONVERT, take_text, FIELD(output), "the file to write"},
    {"-o", "OUT.npz", FOR_RUN, take_text, FIELD(output), "save the outputs; a .npy takes one"},
    {"--top", "K", FOR_RUN, take_count, FIELD(top), "print each row's K largest values"},
    {"--runs", "N", FOR_BENCH, take_count, FIELD(runs), "default: about two seconds' worth"},
    {"--profile", NULL, FOR_BENCH, take_switch, FIELD(profile), "time each node and operator"},
    {"--rtol", "X", FOR_CHECK, take_tolerance, FIELD(relative_tolerance),
     "relative tolerance; default 1e-3"},
    {"--atol", "X", FOR_CHECK, take_tolerance, FIELD(absolute_tolerance),
     "absolute tolerance; default 1e-7"},
    {"--json", NULL, FOR_INFO | FOR_BENCH, take_switch, FIELD(json), "print JSON"},
    {"--threads", "N", FOR_RUNNERS, take_threads, 0, "a number, or auto; default 1"},
    {"--kernels", "SET", FOR_RUNNERS, take_text, FIELD(kernels), "one that --version lists"},
    {"--plugin", "OPS.so", FOR_RUNNERS | FOR_INFO, take_word, FIELD(plugins),
     "load custom operators"},
    {"--verify", NULL, FOR_RUNNERS | FOR_INFO, take_switch, FIELD(verify),
     "check the weights' checksum"},
    {"--dim", "NAME=N", FOR_ALL, take_dimension, 0, "fix a symbolic size"},
    {"--outputs", "A,B", FOR_ALL, take_outputs, 0, "output these tensors of the source"},
    {"--state", "OUT=IN", FOR_ALL, take_state, 0, "feed an output to an input of the next run"},
    {"--allow-custom", NULL, FOR_ALL, take_allow_custom, 0,
     "keep unknown operators as custom ones"},
    {"--skip-passes", "A,B", FOR_ALL, take_skipped, 0, "all" PASS_LIST(PASS_WORD)},
    {"--max-memory", "MIB", FOR_ALL, take_limit, 0,
     "the arena's limit; default: the machine's memory"},
    {"--help", NULL, FOR_ALL, take_switch, FIELD(help), "print this"},
};

static const option_row *find_option(const cli_command *command, const char *word, size_t length)
{
    for (const option_row *option = options; option < options + COUNT_OF(options); option++)
        if (option->commands & command->flag && strlen(option->name) == length &&
            strncmp(option->name, word, length) == 0)
            return option;
    return NULL;
}

ingot_status parse_options(cli *program, const cli_command *command, int count, char **arguments)
{
    bool takes_options = true;

    for (int i = 0; i < count; i++) {
        const char *word =
            takes_options && strcmp(arguments[i], "-h") == 0 ? "--help" : arguments[i];
        size_t length = strcspn(word, "=");
        const char *value = word[length] ? word + length + 1 : NULL;
        const option_row *option = find_option(command, word, length);

        if (!takes_options || word[0] != '-')
            TRY(append_word(program, &program->options.words, word));
        else if (strcmp(word, "--") == 0)
            takes_options = false;
        else if (!option)
            return USAGE_ERROR(program, "%s has no option \"%s\"", command->name, word);
        else if (!option->value && value)
            return USAGE_ERROR(program, "%s takes no value", option->name);
        else if (option->value && !value && i + 1 == count)
            return USAGE_ERROR(program, "%s needs %s after it", option->name, option->value);
        else
            TRY(option->take(program, option, option->value && !value ? arguments[++i] : value));
    }
    return INGOT_OK;
}

void print_options(const cli_command *command)
{
    for (const option_row *option = options; option < options + COUNT_OF(options); option++)
        if (option->commands & command->flag)
            printf("  %s %-*s%s\n", option->name, (int)(20 - strlen(option->name)),
                   option->value ? option->value : "", option->help);
}
