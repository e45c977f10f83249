/* NumPy's .npy and .npz files as inputs. */
#include <string.h>

#include "formats/npy/npz.h"
#include "tools/cli/input/readers.h"
#include "tools/cli/model/ports.h"
#include "tools/cli/options/values.h"

ingot_status read_npy(const input_file *file, ingot_tensor *tensor)
{
    npy_array array;

    TRY(npy_read(file->data, file->bytes, &array, &file->program->error));
    tensor->type = array.type;
    set_shape(tensor, &array.shape);

    void *data = allocate_elements(file->program, tensor);
    if (!data)
        return INGOT_NO_MEMORY;
    npy_copy(&array, data);
    return INGOT_OK;
}

typedef struct {
    const input_file *file;
    size_t packed_bytes;
} expansion;

/* The total counts, since an archive can list the same bytes many times over. */
static ingot_status inflate_member(void *context, const void *packed, size_t packed_bytes,
                                   size_t bytes, const void **data)
{
    expansion *total = context;

    total->packed_bytes += packed_bytes;
    if (total->packed_bytes > total->file->bytes)
        return BAD_FILE(total->file, "damaged: it overlaps another");
    return inflate_raw(&total->file->program->memory, packed, packed_bytes, bytes, data);
}

/* numpy.savez calls the arrays that were given no name arr_0, arr_1 and so on. */
static bool is_positional(const loaded_model *model, const char *name)
{
    return strncmp(name, "arr_", 4) == 0 && !find_input(model, name);
}

static ingot_status add_member(const input_file *file, const npz_member *array, input_list *list)
{
    const char *name = copy_word(file->program, array->name, array->name_length);
    input_file member = *file;

    if (!name)
        return INGOT_NO_MEMORY;
    member.member = name;
    member.data = array->file;
    member.bytes = array->file_bytes;
    if (!file->name && !is_positional(file->model, name))
        member.name = name;
    return input_list_add(list, &member);
}

ingot_status list_npz_members(const input_file *file, input_list *list)
{
    ingot_error *error = &file->program->error;
    expansion total = {.file = file};
    zip_reader reader;

    TRY(zip_open(file->data, file->bytes, &reader, error));
    reader.inflate = inflate_member;
    reader.context = &total;
    if (file->name && reader.left != 1)
        return BAD_FILE(file, "it has %llu arrays, and one input takes one",
                        (unsigned long long)reader.left);
    while (reader.left) {
        npz_member member;
        TRY(npz_next(&reader, &member, error));
        TRY(add_member(file, &member, list));
    }
    return INGOT_OK;
}
