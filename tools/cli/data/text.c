#include "tools/cli/data/text.h"

#include "tools/cli/encoding.h"

enum {
    MOST_GROWTH = 3,    /* a stray byte becomes U+FFFD */
    END_OF_FILE = 0x1A, /* as DOS marked it */
};

typedef struct {
    text_encoding encoding;
    const uint8_t *next;
    const uint8_t *end;
} character_reader;

static character_reader characters_of(const uint8_t *data, size_t bytes)
{
    text_encoding encoding = detect_encoding(data, bytes);

    return (character_reader){encoding, data + encoding.mark_bytes, data + bytes};
}

static uint32_t next_character(character_reader *reader)
{
    decoded_character character =
        decode_character(reader->encoding, reader->next, (size_t)(reader->end - reader->next));

    reader->next += character.bytes;
    return character.point == END_OF_FILE && reader->next == reader->end ? '\n' : character.point;
}

static bool is_white(uint32_t point)
{
    return point == ' ' || (point >= '\t' && point <= '\r');
}

bool is_text(const void *data, size_t bytes)
{
    character_reader reader = characters_of(data, size_min(bytes, ENCODING_SAMPLE_BYTES));
    size_t ascii = 0;
    size_t others = 0;

    while (reader.next < reader.end) {
        uint32_t point = next_character(&reader);
        if (point < ' ' && !is_white(point))
            return false;
        ++*(point < 0x80 ? &ascii : &others);
    }

    /* Nearly any two bytes are a character of UTF-16. */
    return reader.encoding.mark_bytes || reader.encoding.unit_bytes == 1 || ascii > others;
}

uint32_t first_character(const input_file *file)
{
    for (character_reader reader = characters_of(file->data, file->bytes);
         reader.next < reader.end;) {
        uint32_t point = next_character(&reader);
        if (!is_white(point))
            return point;
    }
    return 0;
}

ingot_status decode_text(const input_file *file, char **text)
{
    character_reader reader = characters_of(file->data, file->bytes);
    size_t room = file->bytes + 1;
    uint32_t previous = 0;

    if (!size_multiply(&room, MOST_GROWTH))
        return BAD_FILE(file, "the file is too large");

    uint8_t *next = arena_take_block(&file->program->memory, room);
    if (!next)
        return INGOT_NO_MEMORY;
    *text = (char *)next;
    while (reader.next < reader.end) {
        uint32_t point = next_character(&reader);
        if (point == '\r')
            *next++ = '\n';
        else if (point != '\n' || previous != '\r')
            next += utf8_encode(point ? point : REPLACEMENT_CHARACTER, next);
        previous = point;
    }
    *next = '\0';
    return INGOT_OK;
}
