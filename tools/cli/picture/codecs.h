/* PNG, JPEG and BMP files, each by a library of its own. In a build without that library, its
 * functions fail and name the package. */
#ifndef INGOT_PICTURE_CODECS_H
#define INGOT_PICTURE_CODECS_H

#include "formats/base/sink.h"
#include "tools/cli/base/cli.h"
#include "tools/cli/data/file_view.h"
#include "tools/cli/picture/picture.h"

/* For a file that has a picture's signature. The result is turned upright, as its EXIF data says.
 */
ingot_status decode_picture(arena_call *memory, file_view file, picture *result);

/* A decoder fills a zeroed picture as it is stored. It allocates the pixels before it decodes any,
 * so that the memory limit is met first. */
typedef ingot_status picture_decoder(arena_call *memory, file_view file, picture *result);

picture_decoder decode_bmp, decode_jpeg, decode_png;

/* EXIF's orientation tag, from 1 to 8; or 0 if there is no valid one. */
unsigned exif_orientation(file_view exif);

/* What an encoder takes: rows from the top, with no padding. */
typedef struct {
    uint8_t *samples;
    uint32_t height;
    uint32_t width;
    size_t channels; /* 1 for gray, 3 for RGB or 4 for RGBA */
} raster;

typedef ingot_status picture_encoder(const raster *image, byte_sink *sink, void *context,
                                     ingot_error *error);

picture_encoder encode_jpeg, encode_png;

#define CUT_SHORT(error, format) FAIL(error, INGOT_BAD_INPUT, "the " format " file is cut short")
#define DAMAGED(error, format, cause) \
    FAIL(error, INGOT_BAD_INPUT, "a damaged or unusual " format " file (%s)", cause)

#endif
