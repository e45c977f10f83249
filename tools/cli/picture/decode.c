/* Choosing a picture's decoder, and turning its result upright. Cameras store a picture as their
 * sensor saw it, with an EXIF tag that says how to turn it. */
#include "tools/cli/picture/codecs.h"

/* EXIF data is a TIFF file. The tag is in its first directory. */
unsigned exif_orientation(file_view exif)
{
    enum { ORIENTATION_TAG = 0x112, ENTRY_BYTES = 12, VALUE_AT = 8 };

    exif.is_big_endian = has_mark(exif, 0, "MM");

    uint64_t directory = number_at(exif, 4, 4);
    for (uint64_t i = 0; i < number_at(exif, directory, 2); i++) {
        uint64_t entry = directory + 2 + i * ENTRY_BYTES;
        uint64_t value = number_at(exif, entry + VALUE_AT, 2);
        if (number_at(exif, entry, 2) == ORIENTATION_TAG && value >= 1 && value <= 8)
            return (unsigned)value;
    }
    return 0;
}

static ingot_status turn_upright(arena_call *memory, picture *image)
{
    /* What is done to an upright position, to find it in the stored picture. */
    static const struct {
        bool swaps;
        bool flips_y;
        bool flips_x;
    } turns[] = {{0, 0, 0}, {0, 0, 1}, {0, 1, 1}, {0, 1, 0},
                 {1, 0, 0}, {1, 1, 0}, {1, 1, 1}, {1, 0, 1}};
    const picture stored = *image;
    size_t turn = stored.orientation - 1;

    image->orientation = 0;
    image->height = turns[turn].swaps ? stored.width : stored.height;
    image->width = turns[turn].swaps ? stored.height : stored.width;
    TRY(picture_allocate(memory, image));
    for (size_t y = 0; y < image->height; y++) {
        for (size_t x = 0; x < image->width; x++) {
            size_t row = turns[turn].swaps ? x : y;
            size_t column = turns[turn].swaps ? y : x;
            row = turns[turn].flips_y ? stored.height - 1 - row : row;
            column = turns[turn].flips_x ? stored.width - 1 - column : column;
            memcpy(pixel_at(image, y, x), pixel_at(&stored, row, column), PIXEL_BYTES);
        }
    }
    arena_release_block(memory, stored.pixels);
    return INGOT_OK;
}

ingot_status decode_picture(arena_call *memory, file_view file, picture *result)
{
    picture_decoder *decode = has_mark(file, 0, "\x89PNG") ? decode_png
                              : has_mark(file, 0, "BM")    ? decode_bmp
                                                           : decode_jpeg;

    *result = (picture){0};
    TRY(decode(memory, file, result));
    return result->orientation > 1 ? turn_upright(memory, result) : INGOT_OK;
}
