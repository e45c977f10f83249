/* Reading zip archives in place. One may follow other data, as it does in a TFLite file. */
#ifndef INGOT_ZIP_H
#define INGOT_ZIP_H

#include <stdbool.h>

#include "runtime/ingot.h"

typedef struct {
    const uint8_t *file;
    size_t bytes;
    uint64_t next; /* the offset of the next entry in the directory */
    uint64_t end;  /* of the directory */
    uint64_t left; /* entries */

    /* For compressed members, set after zip_open: expands a deflate stream to exactly `bytes`. */
    ingot_status (*inflate)(void *context, const void *packed, size_t packed_bytes, size_t bytes,
                            const void **data);
    void *context;
} zip_reader;

typedef struct {
    const char *name; /* with no NUL after it */
    size_t name_length;
    const void *data;
    size_t bytes;
} zip_member;

bool zip_has_magic(const void *data, size_t bytes);
ingot_status zip_open(const void *data, size_t bytes, zip_reader *reader, ingot_error *error);

/* Reads a member, while any are `left`, and checks its CRC. */
ingot_status zip_next(zip_reader *reader, zip_member *member, ingot_error *error);

/* Continues the CRC-32 of zip, which starts from 0. */
uint32_t crc32_add(uint32_t crc, const void *data, size_t bytes);

#endif
