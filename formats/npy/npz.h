/* NumPy's .npz files: zip archives of .npy files. */
#ifndef INGOT_NPZ_H
#define INGOT_NPZ_H

#include "formats/flat/sink.h"
#include "formats/npy/npy.h"

typedef struct {
    const uint8_t *file;
    size_t bytes;
    uint64_t next; /* the offset of the next entry in the directory */
    uint64_t end;  /* of the directory */
    uint64_t left; /* entries */

    /* For compressed members, set after npz_open: expands a deflate stream to exactly `bytes`. */
    ingot_status (*inflate)(void *context, const void *packed, size_t packed_bytes, size_t bytes,
                            const void **data);
    void *context;
} npz_reader;

typedef struct {
    const char *name; /* without ".npy", and with no NUL after it */
    size_t name_length;
    const void *file; /* the .npy file */
    size_t file_bytes;
    npy_array array;
} npz_member;

bool npz_has_magic(const void *data, size_t bytes);
ingot_status npz_open(const void *data, size_t bytes, npz_reader *reader, ingot_error *error);

/* Reads a member, while any are `left`, and checks its CRC. */
ingot_status npz_next(npz_reader *reader, npz_member *member, ingot_error *error);

/* Writes an archive of named tensors, without compression. */
ingot_status npz_write(const ingot_tensor *tensors, size_t count, byte_sink *sink, void *context,
                       ingot_error *error);

/* Continues the CRC-32 of zip and PNG, which starts from 0. */
uint32_t crc32_add(uint32_t crc, const void *data, size_t bytes);

#endif
