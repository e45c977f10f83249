/* An input file as text. */
#ifndef INGOT_DATA_TEXT_H
#define INGOT_DATA_TEXT_H

#include "tools/cli/data/input_file.h"

/* Whether it starts like text, in one of the encodings of encoding.h. */
bool is_text(const void *data, size_t bytes);

/* The first character that is not white space, or 0. */
uint32_t first_character(const input_file *file);

/* Makes a string in UTF-8, with '\n' for any line end, as a block of the program's memory. */
ingot_status decode_text(const input_file *file, char **text);

#endif
