/* Which reader a file gets. */
#include "formats/coreml/coreml.h"
#include "formats/npy/npz.h"
#include "formats/onnx/schema.h"
#include "formats/source/wrong_file.h"
#include "formats/wire/protobuf.h"
#include "tools/cli/data/input_file.h"
#include "tools/cli/data/text.h"
#include "tools/cli/sound/sound.h"

/* NULL if it is in none of the binary formats. */
static file_reader *binary_reader(const input_file *file)
{
    static const struct {
        bool (*recognizes)(const void *data, size_t bytes);
        file_reader *read;
    } readers[] = {
        {npy_has_magic, read_npy},
        {is_picture_file, read_picture},
        {is_sound_file, read_sound},
        {is_onnx_tensor, read_onnx_tensor},
    };

    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (readers[i].recognizes(file->data, file->bytes))
            return readers[i].read;
    return NULL;
}

/* These two formats have no signature, and so are only told from what else is left. */
static bool is_protobuf_model(const input_file *file)
{
    bool is_damaged = false;
    pb_bytes model = {file->data, file->bytes, &is_damaged};

    return coreml_is_model(file->data, file->bytes) ||
           (pb_find(model, MODEL_IR_VERSION).scalar && pb_find(model, MODEL_GRAPH).number);
}

ingot_status list_members(const input_file *file, input_list *list)
{
    TRY(refuse_as_input("the file", file->data, file->bytes, &file->program->error));
    if (zip_has_magic(file->data, file->bytes))
        return list_npz_members(file, list);
    if (is_onnx_tensor(file->data, file->bytes))
        return list_onnx_tensor(file, list);
    if (binary_reader(file))
        return input_list_add(list, file);
    if (is_protobuf_model(file))
        return BAD_FILE(file, "the file is a model; " MODEL_FIRST);
    return list_text_members(file, list);
}

ingot_status read_tensor(const input_file *file, ingot_tensor *tensor)
{
    if (file->is_text)
        return file->json ? read_json(file, tensor) : read_csv(file, tensor);

    file_reader *read = binary_reader(file);
    return read ? read(file, tensor) : BAD_FILE(file, "it is in no known format");
}
