/* ingot --complete WORD... */
#include <string.h>

#include "tools/cli/help/help.h"
#include "tools/cli/options/choices.h"

#define ANY_FILE "<file>"

static void offer(const char *typed, const char *word)
{
    if (strncmp(word, typed, strlen(typed)) == 0)
        puts(word);
}

static void offer_commands(const char *typed)
{
    for (const cli_command *command = cli_commands; command->name; command++)
        offer(typed, command->name);
}

static void offer_options(const cli_command *command, const char *typed)
{
    const option_row *option = NULL;

    for (size_t i = 0; (option = option_at(i)); i++)
        if (option->commands & command->flag)
            offer(typed, option->name);
}

/* Its placeholder is like FILE, PREFIX or OPS.so. */
static bool takes_file(const option_row *option)
{
    const char *dot = strchr(option->value, '.');

    return strstr(option->value, "FILE") || strstr(option->value, "PREFIX") ||
           (dot && dot[1] != '.');
}

/* Of a list, only the part after the last comma is completed. */
static void offer_values(const option_row *option, const char *typed)
{
    const char *comma = strchr(option->value, ',') ? strrchr(typed, ',') : NULL;
    const char *last = comma ? comma + 1 : typed;
    ingot_text choice;

    if (takes_file(option))
        puts(ANY_FILE);
    for (size_t i = 0; (choice = option_choice(option, i)).data; i++)
        if (strlen(last) <= choice.bytes && memcmp(choice.data, last, strlen(last)) == 0)
            printf("%.*s%.*s\n", (int)(last - typed), typed, (int)choice.bytes, choice.data);
}

/* `words` lie between the command and the one that is being typed. */
static void offer_arguments(const cli_command *command, int count, char **words, const char *typed)
{
    const option_row *awaiting = NULL;
    bool takes_options = true;

    for (int i = 0; i < count && takes_options; i++) {
        const option_row *option = awaiting ? NULL : find_option(command->flag, words[i]);
        if (strcmp(words[i], "=") == 0) /* the shell makes three words of --option=value */
            continue;
        takes_options = awaiting || strcmp(words[i], "--") != 0;
        awaiting = option && option->value && !strchr(words[i], '=') ? option : NULL;
    }
    if (awaiting)
        offer_values(awaiting, typed);
    else if (takes_options && typed[0] == '-')
        offer_options(command, typed);
    else
        puts(ANY_FILE);
}

void print_completions(int count, char **words)
{
    const char *typed = count ? words[count - 1] : "";
    const cli_command *command = count > 1 ? find_command(words[0]) : NULL;

    if (command) {
        offer_arguments(command, count - 2, words + 1, typed);
    } else if (count <= 1) {
        offer_commands(typed);
        offer(typed, typed[0] == '-' ? "--help" : "help");
        offer(typed, typed[0] == '-' ? "--version" : "version");
    } else if (count == 2 && strcmp(words[0], "help") == 0) {
        offer_commands(typed);
    }
}
