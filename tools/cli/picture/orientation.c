#include "tools/cli/picture/orientation.h"

#include <string.h>

typedef struct {
    const uint8_t *data;
    size_t bytes;
    bool is_big_endian;
} tagged_bytes;

/* 0 past the end. */
static size_t number_at(tagged_bytes file, size_t at, size_t width)
{
    size_t number = 0;

    for (size_t i = 0; at <= file.bytes && width <= file.bytes - at && i < width; i++)
        number = number << 8 | file.data[at + (file.is_big_endian ? i : width - 1 - i)];
    return number;
}

static bool has_mark(tagged_bytes file, size_t at, const char *mark, size_t length)
{
    return at <= file.bytes && length <= file.bytes - at &&
           memcmp(file.data + at, mark, length) == 0;
}

/* EXIF data, from `start` on, is a TIFF file. The note is in its first directory. */
static unsigned read_exif(tagged_bytes file, size_t start)
{
    enum { ORIENTATION_TAG = 0x112, ENTRY_BYTES = 12, VALUE_AT = 8 };
    tagged_bytes exif = {file.data + start, file.bytes - start, has_mark(file, start, "MM", 2)};
    size_t directory = number_at(exif, 4, 4);

    for (size_t i = 0; i < number_at(exif, directory, 2); i++) {
        size_t entry = directory + 2 + i * ENTRY_BYTES;
        size_t value = number_at(exif, entry + VALUE_AT, 2);
        if (number_at(exif, entry, 2) == ORIENTATION_TAG && value >= 1 && value <= 8)
            return (unsigned)value;
    }
    return UPRIGHT;
}

static unsigned orientation_of_jpeg(tagged_bytes file)
{
    enum { MARK = 0xff, APP1 = 0xe1, START_OF_SCAN = 0xda };

    for (size_t at = 2; number_at(file, at, 1) == MARK;) {
        size_t kind = number_at(file, at + 1, 1);
        if (kind == APP1 && has_mark(file, at + 4, "Exif\0", 6))
            return read_exif(file, at + 10);
        if (kind == START_OF_SCAN)
            break;
        at += kind == MARK ? 1 : 2 + number_at(file, at + 2, 2);
    }
    return UPRIGHT;
}

static unsigned orientation_of_png(tagged_bytes file)
{
    enum { SIGNATURE_BYTES = 8, FRAME_BYTES = 12 };

    for (size_t at = SIGNATURE_BYTES; at < file.bytes;) {
        if (has_mark(file, at + 4, "eXIf", 4))
            return read_exif(file, at + 8);
        at += FRAME_BYTES + size_min(number_at(file, at, 4), file.bytes);
    }
    return UPRIGHT;
}

unsigned orientation_of(const uint8_t *file, size_t bytes)
{
    tagged_bytes whole = {file, bytes, true};

    if (has_mark(whole, 0, "\xff\xd8", 2))
        return orientation_of_jpeg(whole);
    return has_mark(whole, 0, "\x89PNG", 4) ? orientation_of_png(whole) : UPRIGHT;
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
