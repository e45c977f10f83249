/* An input file as text. */
#ifndef INGOT_DATA_TEXT_H
#define INGOT_DATA_TEXT_H

#include "tools/cli/data/input_file.h"

/* Decodes a file, and adds it to the list: as a table, or as JSON's value or members. */
ingot_status list_text_members(const input_file *file, input_list *list);

#endif
