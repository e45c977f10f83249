#include "tools/cli/text/copy_word.h"

#include <string.h>

char *copy_word(cli *program, const char *text, size_t length)
{
    char *copy = arena_allocate(&program->memory, length + 1, 1);

    return copy && length ? memcpy(copy, text, length) : copy;
}
