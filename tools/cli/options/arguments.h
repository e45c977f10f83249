/* Reading the command line. What is wrong with it is an error of usage that says what to type. */
#ifndef INGOT_OPTIONS_ARGUMENTS_H
#define INGOT_OPTIONS_ARGUMENTS_H

#include "tools/cli/options/commands.h"

/* The command that `word` names. */
ingot_status read_command(cli *program, const char *word, const cli_command **command);

/* Reads the arguments after the command's name into the program's options, which point into them.
 * Unless help is asked for, there is then a model among the words, and no word too many. */
ingot_status read_arguments(cli *program, const cli_command *command, int count, char **arguments);

#endif
