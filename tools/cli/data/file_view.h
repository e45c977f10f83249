/* Reading a file that lies in memory, and may end anywhere. */
#ifndef INGOT_DATA_FILE_VIEW_H
#define INGOT_DATA_FILE_VIEW_H

#include <string.h>

#include "formats/base/sizes.h"

typedef struct {
    const uint8_t *data;
    size_t bytes;
    size_t position; /* of the next view_read; it may lie past the end */
    bool is_big_endian;
} file_view;

static inline bool has_room(file_view file, uint64_t at, uint64_t length)
{
    return at <= file.bytes && length <= file.bytes - at;
}

static inline bool has_mark(file_view file, uint64_t at, const char *mark)
{
    return has_room(file, at, strlen(mark)) && memcmp(file.data + at, mark, strlen(mark)) == 0;
}

/* An unsigned integer of `width` bytes, or 0 past the end. */
static inline uint64_t number_at(file_view file, uint64_t at, size_t width)
{
    uint64_t number = 0;

    for (size_t i = 0; has_room(file, at, width) && i < width; i++)
        number = number << 8 | file.data[at + (file.is_big_endian ? i : width - 1 - i)];
    return number;
}

/* Like fread: returns how many bytes there were. */
static inline size_t view_read(file_view *file, void *buffer, size_t bytes)
{
    if (file->position >= file->bytes)
        return 0;
    bytes = size_min(bytes, file->bytes - file->position);
    memcpy(buffer, file->data + file->position, bytes);
    file->position += bytes;
    return bytes;
}

#endif
