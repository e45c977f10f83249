#include "tools/convert/firmware/emit_c.h"

#include <string.h>

#include "tools/convert/files/paths.h"
#include "tools/convert/firmware/c_writer.h"

enum { BYTES_PER_LINE = 24 };

void emit_text(c_writer *out, const char *text)
{
    if (out->status == INGOT_OK)
        out->status = output_write(out->file, text, strlen(text));
}

#define TYPE_CONSTANT(constant, number, name, bits) [constant] = #constant,
static const char *const type_constants[] = {INGOT_TYPE_LIST(TYPE_CONSTANT)};

const char *type_constant(ingot_type type)
{
    return type_constants[type];
}

static ingot_status emit_bytes(void *context, const void *data, size_t bytes)
{
    c_writer *out = context;

    for (size_t i = 0; i < bytes && out->status == INGOT_OK; i++) {
        char number[8] = "";
        bool ends_line = ++out->column % BYTES_PER_LINE == 0;
        text_append(number, sizeof number, "%d,", ((const uint8_t *)data)[i]);
        emit_text(out, number);
        emit_text(out, ends_line ? "\n" : "");
    }
    return out->status;
}

static void emit_array(c_writer *out)
{
    EMIT_LINE(out, "#include \"%s.h\"", out->file_name);
    emit_text(out, "\n");
    EMIT_LINE(out, "INGOT_ALIGNED const unsigned char %s_model[%s_MODEL_BYTES] = {", out->lower,
              out->upper);
    flat_write(out->model.image, emit_bytes, out);
    emit_text(out, "\n};\n");
}

static const struct {
    const char *suffix;
    void (*emit)(c_writer *out);
} parts[C_FILE_COUNT] = {
    {".c", emit_array}, {".h", emit_header}, {"_config.h", emit_configuration}};

static bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static ingot_status choose_names(c_writer *out, ingot_error *error)
{
    const char *name = out->file_name;
    bool is_usable = is_letter(*name) && strlen(name) <= LONGEST_C_NAME;

    for (size_t i = 0; is_usable && name[i]; i++) {
        bool is_kept = is_letter(name[i]) || is_digit(name[i]);
        is_usable = is_kept || strchr("_-.", name[i]);
        out->lower[i] = (char)(is_kept ? name[i] : '_');
        out->upper[i] = (char)(is_letter(name[i]) ? name[i] & ~0x20 : out->lower[i]);
    }
    if (!is_usable)
        return FAIL(error, INGOT_BAD_ARGUMENT,
                    "\"%s\" cannot name a model in C: start with a letter, and use at most %d "
                    "letters, digits and \"_-.\"",
                    name, LONGEST_C_NAME);
    if (strcmp(out->upper, "INGOT") == 0)
        return FAIL(error, INGOT_BAD_ARGUMENT,
                    "a model named \"%s\" would clash with ingot.c and ingot.h", name);
    return INGOT_OK;
}

const char *emit_c_path(arena_call *call, const char *prefix, size_t part)
{
    char *path = arena_allocate(call, strlen(prefix) + strlen(parts[part].suffix) + 1, 1);

    if (path)
        stpcpy(stpcpy(path, prefix), parts[part].suffix);
    return path;
}

ingot_status emit_c(c_model model, const char *prefix, output_file files[C_FILE_COUNT])
{
    c_writer out = {.model = model, .file_name = path_name(prefix)};

    TRY(choose_names(&out, model.graph->error));
    for (size_t i = 0; i < C_FILE_COUNT; i++) {
        out.file = &files[i];
        emit_text(&out, "/* Written by `ingot convert`. Do not edit. */\n");
        parts[i].emit(&out);
    }
    return out.status;
}
