/* NumPy's .npz files: zip archives of .npy files. */
#ifndef INGOT_NPZ_H
#define INGOT_NPZ_H

#include "formats/base/sink.h"
#include "formats/npy/npy.h"
#include "formats/wire/zip.h"

typedef struct {
    const char *name; /* without ".npy", and with no NUL after it */
    size_t name_length;
    const void *file; /* the .npy file */
    size_t file_bytes;
    npy_array array;
} npz_member;

/* As zip_next, for a member that is an array. */
ingot_status npz_next(zip_reader *reader, npz_member *member, ingot_error *error);

/* Writes an archive of named tensors, without compression. */
ingot_status npz_write(const ingot_tensor *tensors, size_t count, byte_sink *sink, void *context,
                       ingot_error *error);

#endif
