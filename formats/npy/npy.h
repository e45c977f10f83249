/* NumPy's .npy files. */
#ifndef INGOT_NPY_H
#define INGOT_NPY_H

#include "formats/base/shape.h"

/* An array as it lies in a file. */
typedef struct {
    ingot_type type;
    tensor_shape shape;
    const uint8_t *data;
    size_t bytes;
    bool is_big_endian;
    bool is_column_major;
} npy_array;

typedef struct {
    char bytes[320];
    size_t size;
} npy_header;

bool npy_has_magic(const void *data, size_t bytes);
ingot_status npy_read(const void *data, size_t bytes, npy_array *array, ingot_error *error);

/* Copies the array's `bytes` to aligned memory, little-endian and row-major. */
void npy_copy(const npy_array *array, void *to);

/* What comes before a tensor's data in its file. */
ingot_status npy_make_header(const ingot_tensor *tensor, npy_header *header, ingot_error *error);

#endif
