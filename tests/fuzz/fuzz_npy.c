/* The readers of .npy and .npz files. An array that is read must survive being written. */
#include <stdlib.h>
#include <string.h>

#include "formats/npy/npz.h"
#include "tests/fuzz/fuzzer.h"

static void write_and_read_back(const npy_array *array)
{
    ingot_tensor tensor = {.type = array->type, .rank = array->shape.rank};
    npy_header header;
    npy_array again;

    memcpy(tensor.shape, array->shape.dims, sizeof tensor.shape);
    if (npy_make_header(&tensor, &header, NULL) != INGOT_OK)
        abort();

    char *file = malloc(header.size + array->bytes);
    if (!file)
        abort();
    memcpy(file, header.bytes, header.size);
    npy_copy(array, file + header.size);
    if (npy_read(file, header.size + array->bytes, &again, NULL) != INGOT_OK ||
        again.type != array->type || !shapes_equal(&again.shape, &array->shape))
        abort();
    free(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    zip_reader reader;
    npz_member member;
    ingot_error error;

    if (npy_read(data, bytes, &member.array, &error) == INGOT_OK)
        write_and_read_back(&member.array);
    if (!zip_has_magic(data, bytes) || zip_open(data, bytes, &reader, &error) != INGOT_OK)
        return 0;
    while (reader.left && npz_next(&reader, &member, &error) == INGOT_OK)
        write_and_read_back(&member.array);
    return 0;
}
