/* A table of text as an input: CSV, TSV or numbers between spaces. */
#ifndef INGOT_TABLE_CSV_H
#define INGOT_TABLE_CSV_H

#include "tools/cli/data/input_file.h"

file_reader read_csv;

#endif
