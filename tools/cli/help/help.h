/* What the program says about itself. But for the overview, all goes to standard output. */
#ifndef INGOT_HELP_H
#define INGOT_HELP_H

#include <stdio.h>

#include "tools/cli/options/options.h"

#define TAGLINE "run neural networks on a CPU"
#define ABOUT_MODELS                                                                           \
    "MODEL is a .ingot file, which opens at once, or any source that convert takes, which is " \
    "then converted in memory."

enum { HELP_TEXT_BYTES = 1024 };

/* These fit 80 columns. */
void print_overview(FILE *stream);
void print_command_help(const cli_command *command);

/* Writes what the help says of an option, with the choices that its placeholder stands for. */
void explain_option(const option_row *option, char text[HELP_TEXT_BYTES]);

void print_version(void);

/* In roff. It is the same on every machine. */
void print_man_page(void);

/* For tools/package/ingot.bash: `words` are those after the program's name, up to the one being
 * typed. It prints what that one could become, one a line, or else "<file>" for a file's name. */
void print_completions(int count, char **words);

#endif
