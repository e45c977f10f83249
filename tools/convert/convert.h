/* What the command line asks of the converter beyond ingot_convert.h. */
#ifndef INGOT_CONVERT_CONVERT_H
#define INGOT_CONVERT_CONVERT_H

#include "tools/convert/ingot_convert.h"

/* ingot_convert_to_file and ingot_convert_to_c in one: all the files appear, or none. One of
 * `destination` and `c_prefix` may be NULL. */
ingot_status convert_to_files(ingot_arena *arena, const char *source, const char *destination,
                              const char *c_prefix, const ingot_convert_options *options,
                              ingot_error *error);

#endif
