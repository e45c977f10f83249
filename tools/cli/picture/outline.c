#include "tools/cli/picture/outline.h"

#include <ctype.h>

#include "formats/wire/zip.h"

static const picture_format png_format = {"PNG", 8 * 1032}; /* a bit each, and deflate's limit */
static const picture_format jpeg_format = {"JPEG", 8 * 64}; /* a bit for each block */
static const picture_format bmp_format = {"BMP", 8};

const picture_format *picture_format_of(const void *data, size_t bytes)
{
    enum { BMP_HEADER_SIZE_TOP = 17 };
    file_bytes file = {data, bytes, true};

    if (has_mark(file, 0, "\x89PNG", 4))
        return &png_format;
    if (has_mark(file, 0, "\xff\xd8\xff", 3))
        return &jpeg_format;
    /* A table's title may begin so too, but it has no NULs. */
    if (has_mark(file, 0, "BM", 2) && has_mark(file, BMP_HEADER_SIZE_TOP, "", 1))
        return &bmp_format;
    return NULL;
}

static picture_outline flawed(const char *flaw)
{
    return (picture_outline){.flaw = flaw};
}

/* The decoder loses the last colors of a palette that follows the oldest header. */
static picture_outline outline_bmp(file_bytes file)
{
    enum { HEADER_SIZE_AT = 14, OS2_HEADER_BYTES = 12, OS2_BITS_AT = 24 };
    bool is_os2 = number_at(file, HEADER_SIZE_AT, 4) == OS2_HEADER_BYTES;

    return flawed(is_os2 && number_at(file, OS2_BITS_AT, 2) <= 8 ? "a palette of OS/2" : NULL);
}

/* A chunk is its length, its type, its data and a checksum. Those that the pixels depend on have a
 * type that begins with a capital. */
static picture_outline outline_png(file_bytes file)
{
    enum { SIGNATURE_BYTES = 8, FRAME_BYTES = 12, DEPTH_AT = 16 };
    picture_outline outline = {0};

    for (size_t at = SIGNATURE_BYTES; !has_mark(file, at + 4, "IEND", 4);) {
        size_t length = number_at(file, at, 4);
        if (!has_room(file, at + FRAME_BYTES, length))
            return (picture_outline){.is_cut_short = true};

        const uint8_t *type = file.data + at + 4;
        if (isupper(*type) && crc32_add(0, type, 4 + length) != number_at(file, at + 8 + length, 4))
            return flawed("it does not match its checksum");
        if (has_mark(file, at + 4, "CgBI", 4))
            return flawed(
                "Xcode's CgBI variant; `pngcrush -revert-iphone-optimizations` undoes it");
        if (has_mark(file, at + 4, "IHDR", 4))
            outline.is_16_bit = number_at(file, at + DEPTH_AT, 1) == 16;
        if (has_mark(file, at + 4, "eXIf", 4))
            outline.exif = (file_bytes){.data = type + 4, .bytes = length};
        at += FRAME_BYTES + length;
    }
    return outline;
}

enum {
    JPEG_HUFFMAN_TABLES = 0xc4,
    JPEG_FIRST_RESTART = 0xd0,
    JPEG_LAST_RESTART = 0xd7,
    JPEG_END = 0xd9,
    JPEG_SCAN = 0xda,
    JPEG_EXIF = 0xe1,
    JPEG_MARK = 0xff
};

/* Moves past the next marker, over any coded pixels, and returns its kind; or 0 at the end. */
static unsigned next_marker(file_bytes file, size_t *at)
{
    for (; *at + 1 < file.bytes; ++*at) {
        unsigned kind = file.data[*at] == JPEG_MARK ? file.data[*at + 1] : 0;
        if (kind && kind != JPEG_MARK && (kind < JPEG_FIRST_RESTART || kind > JPEG_LAST_RESTART)) {
            *at += 2;
            return kind;
        }
    }
    return 0;
}

/* Before version 2.28, the decoder writes past a table that claims too many codes. */
static bool are_sound_huffman_tables(file_bytes tables)
{
    enum { LONGEST_CODE = 16, MOST_CODES = 256 };
    size_t at = 0;

    while (at < tables.bytes) {
        size_t codes = 0;
        for (size_t bits = 1; bits <= LONGEST_CODE; bits++)
            codes += number_at(tables, at + bits, 1);
        if (codes > MOST_CODES)
            return false;
        at += 1 + LONGEST_CODE + codes;
    }
    return at == tables.bytes;
}

static picture_outline outline_jpeg(file_bytes file)
{
    picture_outline outline = flawed("no pixels");
    bool has_tables = false;
    size_t at = 2;

    for (unsigned kind; (kind = next_marker(file, &at)) != JPEG_END;) {
        size_t length = number_at(file, at, 2);
        if (!has_room(file, at, 2) || !has_room(file, at, length))
            return (picture_outline){.is_cut_short = true};
        if (length < 2)
            return flawed("a segment has no length");

        file_bytes segment = {.data = file.data + at + 2, .bytes = length - 2};
        if (kind == JPEG_HUFFMAN_TABLES && !are_sound_huffman_tables(segment))
            return flawed("bad Huffman table");
        if (kind == JPEG_SCAN && !has_tables)
            return flawed("no Huffman tables");
        if (kind == JPEG_SCAN)
            outline.flaw = NULL;
        if (kind == JPEG_EXIF && !outline.exif.data && has_mark(segment, 0, "Exif\0", 6))
            outline.exif = (file_bytes){.data = segment.data + 6, .bytes = segment.bytes - 6};
        has_tables |= kind == JPEG_HUFFMAN_TABLES;
        at += length;
    }
    return outline;
}

picture_outline outline_of(const picture_format *format, const void *data, size_t bytes)
{
    if (format == &bmp_format)
        return outline_bmp((file_bytes){data, bytes, false});
    return (format == &png_format ? outline_png : outline_jpeg)((file_bytes){data, bytes, true});
}
