/* Makes a program link the part of the converter that needs utf8proc and zstd. */
#include "ingot_convert.h"

const ingot_importer *(*const text_importer)(void) = ingot_text_importer;
