/* Decoding PNG, JPEG and BMP files. */
#ifndef INGOT_DECODE_H
#define INGOT_DECODE_H

#include "tools/cli/picture/picture.h"

bool picture_has_magic(const void *data, size_t bytes);

/* For a file that has the magic. The result is upright: turned as the file's EXIF data says. */
ingot_status picture_decode(arena_call *memory, const void *data, size_t bytes, picture *result);

#endif
