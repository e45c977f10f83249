/* What a user may ask of any importer. */
#ifndef INGOT_IMPORT_OPTIONS_H
#define INGOT_IMPORT_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *name;
    int64_t size;
    bool is_used; /* set by the importer */
} fixed_dimension;

typedef struct {
    fixed_dimension *dimensions;
    size_t dimension_count;
    const char *const *outputs; /* tensors to output instead of the model's own */
    size_t output_count;
    bool allow_custom;
    bool inputs_are_alike; /* those of one rank have one shape, and so share their symbols */
} import_options;

#endif
