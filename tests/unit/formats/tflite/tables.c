#include "tests/unit/formats/tflite/tables.h"

#include <stdlib.h>
#include <string.h>

enum { FILE_BYTES = 1 << 16, MOST_FIELDS = 16 };

static void put_at(byte_string *file, size_t place, uint64_t number, size_t width)
{
    if (place + width > FILE_BYTES)
        ck_abort_msg("the FlatBuffer is too large");
    for (size_t i = 0; i < width; i++)
        file->data[place + i] = (uint8_t)(number >> 8 * i);
}

static void put(byte_string *file, uint64_t number, size_t width)
{
    put_at(file, file->size, number, width);
    file->size += width;
}

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " ");
}

static const char *put_number(byte_string *file, const char *text, size_t width)
{
    char *end = NULL;
    float real = strtof(text, &end);
    uint32_t bits = 0;

    if (end == text)
        ck_abort_msg("expected a number at \"%s\"", text);
    memcpy(&bits, &real, sizeof bits);
    put(file, *end == 'f' ? bits : (uint64_t)strtoll(text, NULL, 10), width);
    return skip_spaces(end + (*end == 'f'));
}

/* What follows a table, a vector or a string. */
static const char *skip_object(const char *text)
{
    int depth = 0;

    text += *text == 'b';
    do {
        if (*text == '\'')
            text = strchr(text + 1, '\'');
        depth += (strchr("{[(<", *text) != NULL) - (strchr("}])>", *text) != NULL);
        text++;
    } while (depth);
    return skip_spaces(text);
}

static void put_object(byte_string *file, size_t link, const char *text);

/* NOLINTNEXTLINE(misc-no-recursion) */
static void put_table(byte_string *file, const char *text)
{
    size_t start = file->size;
    size_t places[MOST_FIELDS] = {0};
    const char *children[MOST_FIELDS] = {0};
    size_t count = 0;

    put(file, 0, 4);
    for (text = skip_spaces(text + 1); *text != '}';) {
        size_t field = strtoul(text, NULL, 10);
        text = strchr(text, ':') + 1;
        places[field] = file->size - start;
        count = size_max(count, field + 1);
        children[field] = strchr("{[(<'b", *text) ? text : NULL;
        if (children[field])
            put(file, 0, 4);
        text = children[field] ? skip_object(text) : put_number(file, text, 8);
    }
    put_at(file, start, start - file->size, 4);

    size_t table_bytes = file->size - start;
    put(file, 4 + 2 * count, 2);
    put(file, table_bytes, 2);
    for (size_t field = 0; field < count; field++)
        put(file, places[field], 2);
    for (size_t field = 0; field < count; field++)
        if (children[field])
            put_object(file, start + places[field], children[field]);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static size_t put_tables(byte_string *file, const char *text)
{
    size_t links = file->size;
    size_t count = 0;

    for (const char *each = text; *each != ']'; each = skip_object(each), count++)
        put(file, 0, 4);
    for (size_t i = 0; i < count; i++, text = skip_object(text))
        put_object(file, links + 4 * i, text);
    return count;
}

/* Appends it, and points the offset at `link` there. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void put_object(byte_string *file, size_t link, const char *text)
{
    size_t start = file->size;
    size_t count = 0;
    char kind = *text;

    put_at(file, link, start - link, 4);
    if (kind == '{') {
        put_table(file, text);
        return;
    }
    put(file, 0, 4);
    text += 1 + (kind == 'b');
    if (kind == '[')
        count = put_tables(file, skip_spaces(text));
    else if (kind == '\'')
        for (; *text != '\''; count++)
            put(file, (uint8_t)*text++, 1);
    else
        for (; *text != ')' && *text != '>'; count += kind == 'b' ? 4 : 1)
            text = put_number(file, text, kind == '<' ? 8 : 4);
    put_at(file, start, count, 4);
}

byte_string flatbuffer_from_text(const char *text)
{
    byte_string file = {test_allocate(FILE_BYTES), 4};

    for (const char *letter = "TFL3"; *letter; letter++)
        put(&file, (uint8_t)*letter, 1);
    put_object(&file, 0, text);
    return file;
}

byte_string tflite_from_text(const char *text)
{
    return test_save_seed(flatbuffer_from_text(text), ".tflite");
}
