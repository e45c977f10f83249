/* The file that --labels names. */
#include "formats/source/listing.h"
#include "formats/source/wrong_file.h"
#include "tools/cli/model/load.h"
#include "tools/cli/options/values.h"
#include "tools/cli/text/lines.h"

static bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

/* A copy without the blanks around it, or NULL. */
static const char *trimmed(cli *program, ingot_text line)
{
    while (line.bytes && is_blank(line.data[line.bytes - 1]))
        line.bytes--;
    for (; line.bytes && is_blank(*line.data); line.bytes--)
        line.data++;
    return copy_word(program, line.data, line.bytes);
}

/* An empty line is a class with no name, unless only such lines follow. */
static ingot_status read_lines(cli *program, line_reader *reader, ingot_convert_options *convert)
{
    word_list labels = {0};

    do {
        TRY(lines_next(reader, MOST_BATCH_LINES));
        if (!labels.count && reader->count)
            TRY(refuse_stand_in(reader->name, reader->lines->data, reader->batch_bytes,
                                &program->error));
        for (size_t i = 0; i < reader->count; i++) {
            const char *label = trimmed(program, reader->lines[i]);
            TRY(label ? append_word(program, &labels, label) : INGOT_NO_MEMORY);
            if (*label)
                convert->label_count = labels.count;
        }
    } while (reader->count);
    convert->labels = labels.items;
    return INGOT_OK;
}

ingot_status read_labels(cli *program)
{
    ingot_convert_options *convert = &program->options.convert;
    const char *path = program->options.labels;
    line_reader *reader = NULL;

    if (!path)
        return INGOT_OK;
    if (has_suffix(path, ".json"))
        return FAIL(&program->error, INGOT_BAD_INPUT, "%s: expected a label on each line, not JSON",
                    path);
    TRY(lines_open(&program->memory, path, program->options.decoding, &reader));
    TRY(read_lines(program, reader, convert));
    if (!convert->label_count)
        return FAIL(&program->error, INGOT_BAD_INPUT, "%s: the file has no labels", path);
    return INGOT_OK;
}
