#include "tools/cli/encoding.h"

#include <string.h>

#include "formats/flat/sizes.h"

static const text_encoding plain_utf8 = {.unit_bytes = 1};

static uint32_t read_unit(text_encoding encoding, const uint8_t *data)
{
    uint32_t unit = 0;

    for (size_t i = 0; i < encoding.unit_bytes; i++)
        unit = unit << 8 | data[encoding.is_big_endian ? i : encoding.unit_bytes - 1 - i];
    return unit;
}

static decoded_character broken(size_t bytes, bool is_unfinished)
{
    return (decoded_character){REPLACEMENT_CHARACTER, (uint8_t)bytes, true, is_unfinished};
}

static decoded_character decode_utf8(const uint8_t *data, size_t left)
{
    uint32_t point = 0;
    size_t bytes = utf8_decode(data, left, &point);
    bool is_spelled_out = bytes == 3 && data[0] == 0xEF; /* the file may hold a U+FFFD itself */

    if (point == REPLACEMENT_CHARACTER && !is_spelled_out)
        return broken(bytes, bytes == left);
    return (decoded_character){.point = point, .bytes = (uint8_t)bytes};
}

decoded_character decode_character(text_encoding encoding, const uint8_t *data, size_t left)
{
    if (encoding.unit_bytes == 1)
        return decode_utf8(data, left);
    if (left < encoding.unit_bytes)
        return broken(left, true);

    uint32_t point = read_unit(encoding, data);
    if (!is_surrogate(point) && point <= LAST_CODE_POINT)
        return (decoded_character){.point = point, .bytes = encoding.unit_bytes};
    if (encoding.unit_bytes == 2 && left >= 4 &&
        join_surrogates(point, read_unit(encoding, data + 2), &point))
        return (decoded_character){.point = point, .bytes = 4};
    return broken(encoding.unit_bytes, left < 4);
}

/* Read as UTF-8, UTF-16 in any script is full of control characters or broken sequences. */
static bool is_unlike_utf8(const uint8_t *data, size_t bytes)
{
    size_t oddities = 0;

    for (size_t at = 0; at < bytes;) {
        decoded_character next = decode_utf8(data + at, bytes - at);
        oddities += next.is_broken || next.point < '\t';
        at += next.bytes;
    }
    return oddities > bytes / 16;
}

/* How well the bytes read as UTF-16 in that order; 0 for not at all. Letters count for little,
 * since U+4E00 in one order is an 'N' in the other. */
static size_t utf16_evidence(text_encoding encoding, const uint8_t *data, size_t bytes)
{
    size_t line_ends = 0;
    size_t ascii = 0;

    for (size_t at = 0; at + 1 < bytes; at += 2) {
        uint32_t unit = read_unit(encoding, data + at);
        line_ends += unit == '\n' || unit == '\r';
        ascii += unit >= ' ' && unit <= '~';
    }
    /* With no line end, it must be mostly ASCII. Otherwise it may be UTF-8 with a NUL in it. */
    if (!line_ends && (memchr(data, '\n', bytes) || ascii <= bytes / 4))
        return 0;
    return line_ends * ENCODING_SAMPLE_BYTES + ascii;
}

text_encoding detect_encoding(const uint8_t *data, size_t bytes)
{
    /* The first mark starts with the fourth. */
    static const struct {
        const char *mark;
        text_encoding encoding;
    } marked[] = {
        {"\xFF\xFE\0\0", {4, 4, false}},
        {"\0\0\xFE\xFF", {4, 4, true}},
        {UTF8_BYTE_ORDER_MARK, {1, 3, false}},
        {"\xFF\xFE", {2, 2, false}},
        {"\xFE\xFF", {2, 2, true}},
    };
    text_encoding little = {.unit_bytes = 2};
    text_encoding big = {.unit_bytes = 2, .is_big_endian = true};

    for (size_t i = 0; i < COUNT_OF(marked); i++)
        if (bytes >= marked[i].encoding.mark_bytes &&
            memcmp(data, marked[i].mark, marked[i].encoding.mark_bytes) == 0)
            return marked[i].encoding;
    bytes = size_min(bytes, ENCODING_SAMPLE_BYTES);

    size_t for_little = utf16_evidence(little, data, bytes);
    size_t for_big = utf16_evidence(big, data, bytes);
    if (for_little == for_big || !is_unlike_utf8(data, bytes))
        return plain_utf8;
    return for_little > for_big ? little : big;
}
