/* Making a string of a piece of text. */
#ifndef INGOT_TEXT_COPY_WORD_H
#define INGOT_TEXT_COPY_WORD_H

#include "tools/cli/cli.h"

/* The first `length` bytes, in the program's memory; or NULL, with the failure reported. */
char *copy_word(cli *program, const char *text, size_t length);

#endif
