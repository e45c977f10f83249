#include "tools/cli/data/text.h"

#include <string.h>

#include "formats/source/listing.h"

enum { END_OF_FILE = 0x1A /* as DOS marked it */ };

static bool is_named_as_text(const char *path)
{
    return has_suffix(path, ".csv") || has_suffix(path, ".tsv") || has_suffix(path, ".txt") ||
           has_suffix(path, ".json");
}

static ingot_status decode(input_file *file)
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

ingot_status list_text_members(const input_file *file, input_list *list)
{
    input_file decoded = *file;

    TRY(decode(&decoded));
    return is_json(&decoded) ? list_json_members(&decoded, list) : input_list_add(list, &decoded);
}
