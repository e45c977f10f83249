#include "tests/unit/formats/onnx/sources.h"

#include <string.h>

ingot_status try_source(byte_string source, ingot_error *error)
{
    ingot_arena *arena = ingot_arena_create(&(ingot_arena_options){.max_bytes = 64 << 20});
    ingot_converted result;
    ingot_status status =
        ingot_convert_from_memory(arena, source.data, source.size, NULL, &result, error);

    ingot_arena_destroy(arena);
    return status;
}

byte_string source_followed_by(byte_string source, const char *fields)
{
    size_t added = strlen(fields);
    uint8_t *data = memcpy(test_allocate(source.size + added + 1), source.data, source.size);

    memcpy(data + source.size, fields, added + 1);
    return (byte_string){data, source.size + added};
}
