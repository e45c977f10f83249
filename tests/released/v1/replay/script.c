#include "script.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void script_fail(const script *reader, const char *format, ...)
{
    va_list arguments;

    fprintf(stderr, "%s:%d: %s: ", reader->path, reader->line, reader->setting);
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(EXIT_FAILURE);
}

static void *allocate(script *reader, size_t bytes)
{
    size_t start = (reader->used + INGOT_ALIGNMENT - 1) / INGOT_ALIGNMENT * INGOT_ALIGNMENT;

    if (bytes > sizeof reader->memory - start)
        script_fail(reader, "the script is too long");
    reader->used = start + bytes;
    return memset(reader->memory + start, 0, bytes);
}

void script_open(script *reader, const char *path, const char *setting)
{
    reader->file = fopen(path, "rb");
    reader->path = path;
    reader->setting = setting;
    reader->line = 0;
    reader->used = 0;
    if (!reader->file)
        script_fail(reader, "cannot open it");
}

const char *script_next_line(script *reader)
{
    char first;

    while (fscanf(reader->file, " %c", &first) == 1) {
        reader->line++;
        ungetc(first, reader->file);
        if (first != '#')
            return script_word(reader);
        if (fscanf(reader->file, "%*[^\n]") == EOF)
            break;
    }
    fclose(reader->file);
    return NULL;
}

const char *script_word(script *reader)
{
    char *word = allocate(reader, 32);

    if (fscanf(reader->file, "%31s", word) != 1)
        script_fail(reader, "the script ends too soon");
    return word;
}

static void check_number(const script *reader, const char *end)
{
    if (*end)
        script_fail(reader, "expected a number, got \"%s\"", end);
}

int64_t script_integer(script *reader)
{
    char *end;
    uint64_t bits = strtoull(script_word(reader), &end, 10); /* which wraps a negative one */

    check_number(reader, end);
    return (int64_t)bits;
}

static double read_real(script *reader)
{
    char *end;
    double real = strtod(script_word(reader), &end);

    check_number(reader, end);
    return real;
}

ingot_text script_text(script *reader)
{
    enum { LONGEST = 255 };
    char *text = allocate(reader, LONGEST + 1);
    size_t size = 0;
    char quote;

    if (fscanf(reader->file, " %c", &quote) != 1 || quote != '"')
        script_fail(reader, "expected a text");
    for (int byte; (byte = getc(reader->file)) != '"';) {
        unsigned code = (unsigned)byte;

        if (byte == EOF || size == LONGEST ||
            (byte == '%' && fscanf(reader->file, "%2x", &code) != 1))
            script_fail(reader, "the text is broken");
        text[size++] = (char)code;
    }
    return (ingot_text){.data = text, .bytes = size};
}

static ingot_type read_type(script *reader)
{
    const char *name = script_word(reader);

    for (ingot_type type = 1; type < INGOT_TYPE_COUNT; type++)
        if (strcmp(ingot_type_name(type), name) == 0)
            return type;
    script_fail(reader, "no type is called %s", name);
}

static void read_element(script *reader, ingot_type type, void *data, size_t index)
{
    size_t bits = ingot_type_bits(type);

    if (type == INGOT_F32) {
        ((float *)data)[index] = (float)read_real(reader);
    } else if (type == INGOT_F64) {
        ((double *)data)[index] = read_real(reader);
    } else {
        uint64_t code = (uint64_t)script_integer(reader);

        for (size_t i = 0, at = index * bits; i < bits; i++, at++)
            ((uint8_t *)data)[at / 8] |= (uint8_t)((code >> i & 1) << at % 8);
    }
}

ingot_tensor script_tensor(script *reader)
{
    ingot_tensor tensor = {.type = read_type(reader)};
    size_t count = 1;

    tensor.rank = (int32_t)script_integer(reader);
    for (int32_t i = 0; i < tensor.rank && i < INGOT_MAX_RANK; i++) {
        tensor.shape[i] = script_integer(reader);
        count *= (size_t)tensor.shape[i];
    }
    if (strcmp(script_word(reader), "=") != 0)
        script_fail(reader, "expected = after the sizes");
    tensor.bytes = (count * ingot_type_bits(tensor.type) + 7) / 8;

    void *data = allocate(reader, tensor.bytes);
    for (size_t i = 0; i < count; i++)
        read_element(reader, tensor.type, data, i);
    tensor.data = data;
    return tensor;
}
