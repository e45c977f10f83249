#include "tools/cli/input/readers.h"

#include <string.h>

#include "formats/coreml/coreml.h"
#include "formats/npy/npz.h"
#include "formats/onnx/schema.h"
#include "formats/source/listing.h"
#include "formats/source/wrong_file.h"
#include "formats/wire/protobuf.h"
#include "tools/cli/picture/tensors.h"
#include "tools/cli/sound/sound.h"
#include "tools/cli/table/csv.h"
#include "tools/cli/text/decoder.h"

enum { END_OF_FILE = 0x1A /* as DOS marked it */ };

static bool is_named_as_text(const char *path)
{
    return has_suffix(path, ".csv") || has_suffix(path, ".tsv") || has_suffix(path, ".txt") ||
           has_suffix(path, ".json");
}

static ingot_status decode_text(input_file *file)
{
    cli *program = file->program;
    text_decoder *decoder = decoder_create(&program->memory, program->options.decoding);
    ingot_text raw = {.data = file->data, .bytes = file->bytes};
    ingot_status status = decoder ? decoder_add(decoder, &raw, true) : INGOT_NO_MEMORY;

    if (status == INGOT_BAD_INPUT && !is_named_as_text(file->path))
        report_prepend(&program->error,
                       "the file is in no known format (a picture, a sound, .npy, .npz or an ONNX "
                       "tensor's .pb), and as CSV or JSON, its ");
    TRY(status);

    char *text = decoder->text.data;
    file->bytes = decoder->text_bytes;
    file->bytes -= file->bytes && text[file->bytes - 1] == END_OF_FILE;
    text[file->bytes] = '\0';
    file->data = text;
    file->is_text = true;
    return INGOT_OK;
}

/* A table's title may start with a bracket, and then only its name tells. */
static bool is_json(const input_file *file)
{
    const char *text = file->data;
    char first = text[strspn(text, " \t\n")];

    return !has_suffix(file->path, ".csv") &&
           (first == '[' || first == '{' || has_suffix(file->path, ".json"));
}

/* As a table, or as JSON's value or members. */
static ingot_status list_text_members(const input_file *file, input_list *list)
{
    input_file decoded = *file;

    TRY(decode_text(&decoded));
    return is_json(&decoded) ? list_json_members(&decoded, list) : input_list_add(list, &decoded);
}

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
