#include "tools/cli/labels.h"

#include <string.h>

#include "formats/graph/listing.h"
#include "formats/graph/wrong_file.h"
#include "runtime/growing_block.h"
#include "tools/cli/lines.h"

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

    char *copy = arena_allocate(&program->memory, line.bytes + 1, 1);
    return copy ? memcpy(copy, line.data, line.bytes) : NULL;
}

/* An empty line is a class with no name, unless only such lines follow. */
static ingot_status read_lines(cli *program, line_reader *reader, ingot_convert_options *convert)
{
    growing_block block = {0};
    size_t count = 0;

    do {
        TRY(lines_next(reader, MOST_BATCH_LINES));
        if (!count && reader->count)
            TRY(refuse_stand_in(reader->name, reader->text, reader->batch_bytes, &program->error));
        TRY(block_reserve(&program->memory, &block, (count + reader->count) * sizeof(char *),
                          true));

        const char **labels = (const char **)block.data;
        for (size_t i = 0; i < reader->count; i++) {
            labels[count] = trimmed(program, reader->lines[i]);
            if (!labels[count])
                return INGOT_NO_MEMORY;
            if (*labels[count++])
                convert->label_count = count;
        }
        convert->labels = labels;
    } while (reader->count);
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
    TRY(lines_open(&program->memory, path, &reader));
    TRY(read_lines(program, reader, convert));
    if (!convert->label_count)
        return FAIL(&program->error, INGOT_BAD_INPUT, "%s: the file has no labels", path);
    if (reader->broken_lines)
        return FAIL(&program->error, INGOT_BAD_INPUT,
                    "%s: line %llu is not UTF-8; `iconv -f cp1252 -t utf-8` may convert the file",
                    path, (unsigned long long)reader->first_broken_line);
    return INGOT_OK;
}
