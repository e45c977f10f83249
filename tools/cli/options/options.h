/* The one table of options, which gives the parser, the help, the man page and the completion. */
#ifndef INGOT_OPTIONS_H
#define INGOT_OPTIONS_H

#include "tools/cli/options/commands.h"

typedef struct option_row option_row;
typedef ingot_status option_taker(cli *program, const option_row *option, const char *value);

struct option_row {
    const char *name;
    const char *value; /* its placeholder, or NULL for a switch; see choices.h */
    unsigned commands;
    option_taker *take;
    size_t field; /* in cli_options, for the plain kinds */
    const char *help;
};

typedef struct {
    const char *heading;
    unsigned explained_for; /* the help of other commands only names the options */
    const option_row *rows; /* the last has no name */
} option_group;

/* The first holds each command's own options, and the last has no heading. */
extern const option_group option_groups[];

/* The rows of all groups in turn; NULL past the last. */
const option_row *option_at(size_t index);

/* The option of one of `commands` that `word` names, with or without "=VALUE"; or NULL. */
const option_row *find_option(unsigned commands, const char *word);

#endif
