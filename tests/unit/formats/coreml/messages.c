#include "tests/unit/formats/coreml/messages.h"

#include <stdlib.h>
#include <string.h>

static void put_bytes(byte_string *to, const void *data, size_t bytes)
{
    memmove(to->data + to->size, data, bytes);
    to->size += bytes;
}

static void put_varint(byte_string *to, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        to->data[to->size++] = (uint8_t)(number | 0x80);
    to->data[to->size++] = (uint8_t)number;
}

static const char *put_scalar(byte_string *to, uint64_t field, const char *text)
{
    char *end = NULL;
    size_t length = strcspn(text + 1, "'");
    double real = strtod(text, &end);

    if (*text == '\'') {
        put_varint(to, field << 3 | 2);
        put_varint(to, length);
        put_bytes(to, text + 1, length);
        return text + length + 2;
    }
    if (*end == 'd') {
        put_varint(to, field << 3 | 1);
        put_bytes(to, &real, sizeof real);
        return end + 1;
    }

    bool is_float = memchr(text, '.', (size_t)(end - text));
    put_varint(to, field << 3 | (is_float ? 5 : 0));
    if (is_float)
        put_bytes(to, &(float){(float)real}, sizeof(float));
    else
        put_varint(to, (uint64_t)(int64_t)real);
    return end;
}

byte_string message_from_text(const char *text)
{
    enum { LENGTH_ROOM = 10 };
    byte_string message = {test_allocate(LENGTH_ROOM * strlen(text)), 0};
    size_t *starts = test_allocate(strlen(text) * sizeof *starts);

    for (size_t depth = 0; *(text += strspn(text, " "));) {
        char *end = NULL;
        uint64_t field = strtoull(text, &end, 10);

        text = end + 1;
        if (*end == '{') {
            put_varint(&message, field << 3 | 2);
            starts[depth++] = message.size;
            message.size += LENGTH_ROOM;
        } else if (*end == '}') {
            size_t start = starts[--depth];
            size_t length = message.size - start - LENGTH_ROOM;
            message.size = start;
            put_varint(&message, length);
            put_bytes(&message, message.data + start + LENGTH_ROOM, length);
        } else {
            text = put_scalar(&message, field, text);
        }
    }
    return test_save_seed(message, "mlmodel");
}

ingot_status try_core_ml(const char *text, const ingot_convert_options *options, ingot_error *error)
{
    return convert_bytes(message_from_text(text), options, &(byte_string){0}, error);
}

byte_string converted_core_ml(const char *text, const ingot_convert_options *options)
{
    byte_string converted = {0};
    ingot_error error;

    ASSERT_OK(convert_bytes(message_from_text(text), options, &converted, &error), error);
    return converted;
}

void assert_session_gives(ingot_session session, const char *inputs, const char *outputs)
{
    tensor_list given = tensors_from_text(inputs);
    tensor_list expected = tensors_from_text(outputs);
    tensor_list results = {0};
    ingot_error error;

    ASSERT_OK(
        ingot_run(session, given.items, given.count, results.items, expected.count, NULL, &error),
        error);
    for (size_t i = 0; i < expected.count; i++)
        assert_tensors_match(&results.items[i], &expected.items[i], 1e-6);
}

void assert_core_ml_gives(const char *text, const char *inputs, const char *outputs)
{
    test_model opened = open_test_model(converted_core_ml(text, NULL), NULL);

    assert_session_gives(opened.session, inputs, outputs);
    ingot_arena_destroy(opened.arena);
}
