#include "tools/cli/picture/orientation.h"

/* EXIF data is a TIFF file. The note is in its first directory. */
unsigned orientation_of(file_bytes exif)
{
    enum { ORIENTATION_TAG = 0x112, ENTRY_BYTES = 12, VALUE_AT = 8 };

    exif.is_big_endian = has_mark(exif, 0, "MM", 2);

    size_t directory = number_at(exif, 4, 4);
    for (size_t i = 0; i < number_at(exif, directory, 2); i++) {
        size_t entry = directory + 2 + i * ENTRY_BYTES;
        size_t value = number_at(exif, entry + VALUE_AT, 2);
        if (number_at(exif, entry, 2) == ORIENTATION_TAG && value >= 1 && value <= 8)
            return (unsigned)value;
    }
    return UPRIGHT;
}

void orientation_undo(unsigned orientation, const picture *stored, picture *upright)
{
    /* What is done to an upright position, to find it in the stored picture. */
    static const struct {
        bool swaps;
        bool flips_y;
        bool flips_x;
    } turns[] = {{0, 0, 0}, {0, 0, 1}, {0, 1, 1}, {0, 1, 0},
                 {1, 0, 0}, {1, 1, 0}, {1, 1, 1}, {1, 0, 1}};
    size_t turn = orientation - UPRIGHT;

    upright->height = turns[turn].swaps ? stored->width : stored->height;
    upright->width = turns[turn].swaps ? stored->height : stored->width;
    for (size_t y = 0; y < upright->height; y++) {
        for (size_t x = 0; x < upright->width; x++) {
            size_t row = turns[turn].swaps ? x : y;
            size_t column = turns[turn].swaps ? y : x;
            row = turns[turn].flips_y ? stored->height - 1 - row : row;
            column = turns[turn].flips_x ? stored->width - 1 - column : column;
            memcpy(pixel_at(upright, y, x), pixel_at(stored, row, column), PIXEL_BYTES);
        }
    }
}
