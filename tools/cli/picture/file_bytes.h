/* Reading the fields of a picture's file, which may end anywhere. */
#ifndef INGOT_FILE_BYTES_H
#define INGOT_FILE_BYTES_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const uint8_t *data;
    size_t bytes;
    bool is_big_endian;
} file_bytes;

static inline bool has_room(file_bytes file, size_t at, size_t length)
{
    return at <= file.bytes && length <= file.bytes - at;
}

static inline bool has_mark(file_bytes file, size_t at, const char *mark, size_t length)
{
    return has_room(file, at, length) && memcmp(file.data + at, mark, length) == 0;
}

/* 0 past the end. */
static inline size_t number_at(file_bytes file, size_t at, size_t width)
{
    size_t number = 0;

    for (size_t i = 0; has_room(file, at, width) && i < width; i++)
        number = number << 8 | file.data[at + (file.is_big_endian ? i : width - 1 - i)];
    return number;
}

#endif
