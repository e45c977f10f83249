/* Which reader a file gets. */
#include "formats/npy/npz.h"
#include "tools/cli/data/input_file.h"
#include "tools/cli/picture/decode.h"

/* The first that recognizes a file reads it. */
static const struct {
    bool (*recognizes)(const void *data, size_t bytes);
    ingot_status (*read)(const input_file *file, ingot_tensor *tensor);
} readers[] = {
    {npy_has_magic, read_npy},
    {picture_has_magic, read_picture},
};

ingot_status list_members(const input_file *file, input_list *list)
{
    if (zip_has_magic(file->data, file->bytes))
        return list_npz_members(file, list);
    return input_list_add(list, file);
}

ingot_status read_tensor(const input_file *file, ingot_tensor *tensor)
{
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (readers[i].recognizes(file->data, file->bytes))
            return readers[i].read(file, tensor);
    return BAD_FILE(file, "%s", file->bytes ? "not a .npy or .npz file" : "the file is empty");
}
