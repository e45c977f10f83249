/* A walk over a picture's file before it is decoded. It finds the EXIF data, and the damage that
 * stb_image would pass over or crash on. */
#ifndef INGOT_OUTLINE_H
#define INGOT_OUTLINE_H

#include "tools/cli/picture/file_bytes.h"

typedef struct {
    const char *name;
    int most_pixels_per_byte; /* at its best compression */
} picture_format;

typedef struct {
    file_bytes exif;  /* empty if there is none */
    const char *flaw; /* why it must not be decoded, or NULL */
    bool is_cut_short;
    bool is_16_bit;
} picture_outline;

/* NULL unless it begins as PNG, JPEG or BMP does. */
const picture_format *picture_format_of(const void *data, size_t bytes);

picture_outline outline_of(const picture_format *format, const void *data, size_t bytes);

#endif
