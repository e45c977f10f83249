/* Reading a fixture's script. Its lines are words with spaces between them, and these two kinds:
 *
 *     TEXT     "in quotes, with %0A for a byte that would not show"
 *     TENSOR   f32 2 1 3 = 0.5 -inf 7       the type, the rank, the sizes and the elements
 *
 * An element of any type but f32 and f64 is an integer, whose low bits are its code. */
#ifndef SCRIPT_H
#define SCRIPT_H

#include <stdbool.h>
#include <stdio.h>

#include "ingot.h"

typedef struct {
    FILE *file;
    const char *path;
    const char *setting; /* for messages: how the model is being run */
    int line;
    size_t used;
    INGOT_ALIGNED char memory[1 << 20]; /* all that has been read, until the next script_open */
} script;

void script_open(script *, const char *path, const char *setting);

/* The first word of the next line that is no comment; NULL at the end, and the file is closed. */
const char *script_next_line(script *);

const char *script_word(script *);
int64_t script_integer(script *);
ingot_text script_text(script *); /* with a NUL after it */
ingot_tensor script_tensor(script *);

/* Prints the place and the reason, and ends the program. */
__attribute__((noreturn, format(printf, 2, 3))) void script_fail(const script *, const char *, ...);

#endif
