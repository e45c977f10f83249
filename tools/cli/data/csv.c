/* Tables of numbers as an input: CSV, TSV, or columns between spaces. */
#include <string.h>

#include "tools/cli/data/csv_heading.h"
#include "tools/cli/data/fit_shape.h"
#include "tools/cli/data/fit_type.h"
#include "tools/cli/data/text.h"
#include "tools/cli/print.h"

#define COMMA_ADVICE "if its commas are decimal marks, add --decimal comma"

typedef struct {
    const input_file *file;
    csv_heading heading;
    size_t margin; /* the columns before the numbers */
    size_t rows;
    size_t columns;
    size_t first_gap; /* a line among the rows that is none of them, or 0 */
    char mark;        /* the decimal mark */
    size_t mark_line; /* where the file showed it, or 0 */
    bool may_be_one_column;
} csv_table;

/* Passes a status on, with the place of the cell just taken before its error. */
static ingot_status blame(const csv_table *table, size_t line, size_t column, ingot_status status)
{
    if (status != INGOT_OK)
        report_prepend(&table->file->program->error, "line %zu, column %zu: ", line, column);
    return status;
}

/* ---- The layout ------------------------------------------------------------------------------ */

/* Excel takes the separator from a first line such as "sep=;". */
static csv_cursor start_of(const input_file *file, const char *text)
{
    csv_cursor start = {.next = text, .line = 1};
    const char *declared = text + (*text == '"');

    if (strncmp(declared, "sep=", 4) == 0 && declared[4] && declared[4] != '\n')
        return (csv_cursor){text + strcspn(text, "\n"), .line = 1, .separator = declared[4]};
    start.separator = guess_separator(start, file->program->options.has_decimal_point == INGOT_NO);
    return start;
}

/* Whether a row such as 3,14 would also be one number. */
static bool may_be_one_number(csv_cursor row)
{
    text_piece line = {row.next, strcspn(row.next, "\n")};
    numeral ignored;

    return !memchr(line.data, '.', line.size) && parse_numeral(line, ',', &ignored);
}

/* Whether it has a name over each of the row's numbers, and no gap, as few titles do. */
static bool names_columns(csv_cursor header, row_outline row)
{
    row_outline names = outline_row(header);

    return header.separator != ' ' && names.words > 1 && names.words == names.end - names.first &&
           names.first <= row.first && names.end >= row.end;
}

/* Counts the rows, and the columns of the first. Columns that are empty throughout are a margin,
 * unless they have a name: then their values are missing. */
static void measure(csv_table *table)
{
    csv_cursor row = table->heading.data;
    row_outline first = outline_row(row);
    row_outline names = outline_row(table->heading.header);

    if (names_columns(table->heading.header, first)) {
        first.first = names.first;
        first.end = size_min(names.end, first.cells);
    }
    table->margin = first.first;
    table->may_be_one_column =
        row.separator == ',' && !table->file->program->options.has_decimal_point && names.end < 2;
    do {
        if (!table->first_gap && row.line != table->heading.data.line + table->rows)
            table->first_gap = table->heading.data.line + table->rows;
        table->rows++;
        table->margin = table->margin ? size_min(table->margin, outline_row(row).first) : 0;
        table->may_be_one_column = table->may_be_one_column && may_be_one_number(row);
    } while (next_row(&row));
    if (table->heading.has_index)
        table->margin = 1;
    table->columns = first.end - table->margin;
}

static bool fits_rows(const csv_table *table, size_t rows)
{
    return fit_table(table->file->port, rows, table->columns, &(ingot_tensor){0});
}

/* Without its index, pandas' header 0,1,2 looks like data. The input's shape may tell which it is,
 * or else that the next row is written as floats. Neither is proof, so the user is told. */
static void settle_numbering(csv_table *table)
{
    csv_cursor first = table->heading.data;
    csv_cursor second = first;

    if (table->heading.header.is_in_row || !is_numbering(first, table->margin) ||
        !next_row(&second))
        return;

    bool has_floats = count_cells_with(second, ".,eE") == table->columns;
    bool fits_with = fits_rows(table, table->rows);
    bool fits_without = fits_rows(table, table->rows - 1);
    if (fits_without && (!fits_with || (has_floats && table->columns > 1))) {
        print_warning("%s: line %zu is taken for a header that numbers the columns; if it is data, "
                      "write 0.0 for its 0",
                      table->file->path, first.line);
        table->heading.data = second;
        table->rows--;
    } else if (fits_without && (has_floats || table->columns > 1)) {
        print_warning("%s: line %zu is taken for data; if it numbers the columns, delete it",
                      table->file->path, first.line);
    }
}

/* ---- The decimal mark ------------------------------------------------------------------------ */

/* The first cell that is a number with only one of the marks decides. Those such as 1,234 cannot,
 * and then custom does: a comma where semicolons separate, and otherwise a point. A file that has
 * only the other mark is in doubt. */
static ingot_status find_mark(csv_table *table)
{
    csv_cursor row = table->heading.data;
    csv_cursor doubt = {0};
    text_piece doubtful = {0};

    table->mark = row.separator == ';' ? ',' : '.';
    do {
        size_t line = row.line;
        for (text_piece cell; next_cell(&row, &cell);) {
            numeral ignored;
            bool with_point = parse_numeral(cell, '.', &ignored);
            bool with_comma = parse_numeral(cell, ',', &ignored);
            if (row.column > table->margin && with_point != with_comma) {
                table->mark = with_point ? '.' : ',';
                table->mark_line = line;
                return INGOT_OK;
            }
            if (row.column > table->margin && with_point && !doubt.line &&
                memchr(cell.data, table->mark == '.' ? ',' : '.', cell.size)) {
                doubt = (csv_cursor){.line = line, .column = row.column};
                doubtful = cell;
            }
        }
    } while (next_row(&row));
    if (!doubt.line)
        return INGOT_OK;
    return blame(table, doubt.line, doubt.column,
                 BAD_FILE(table->file,
                          "\"%.*s\" may have decimals or thousands; add --decimal point or "
                          "--decimal comma",
                          JSON_SHOW(doubtful)));
}

static ingot_status choose_mark(csv_table *table)
{
    int32_t has_point = table->file->program->options.has_decimal_point;

    table->mark = has_point == INGOT_NO ? ',' : '.';
    return has_point ? INGOT_OK : find_mark(table);
}

/* ---- The numbers ----------------------------------------------------------------------------- */

static ingot_status add_cell(const csv_table *table, text_piece cell, number_list *numbers)
{
    numeral written;

    if (parse_numeral(cell, table->mark, &written))
        return numbers_add_numeral(numbers, &written);
    if (!cell.size)
        return BAD_FILE(table->file, "the cell is empty");
    report(&table->file->program->error, INGOT_BAD_INPUT, "\"%.*s\" is not a number",
           JSON_SHOW(cell));
    if (is_numeral(cell))
        report_append(&table->file->program->error, " with a decimal %s",
                      table->mark == '.' ? "point" : "comma");
    if (is_numeral(cell) && table->mark_line)
        report_append(&table->file->program->error, ", which line %zu has", table->mark_line);
    return INGOT_BAD_INPUT;
}

static ingot_status add_row(const csv_table *table, csv_cursor *row, number_list *numbers)
{
    size_t line = row->line;
    size_t end = table->margin + table->columns;
    size_t filled = 0;

    for (text_piece cell; next_cell(row, &cell);) {
        if (row->column > table->margin && row->column <= end)
            TRY(blame(table, line, row->column, add_cell(table, cell, numbers)));
        filled = cell.size ? row->column : filled;
    }
    if (filled == end)
        return INGOT_OK;
    return BAD_FILE(table->file, "line %zu has %zu column%s, but line %zu has %zu", line, filled,
                    filled == 1 ? "" : "s", table->heading.data.line, end);
}

static ingot_status read_rows(const csv_table *table, ingot_tensor *tensor)
{
    const input_file *file = table->file;
    csv_cursor row = table->heading.data;
    size_t count = table->rows;
    number_list numbers;

    /* Ragged rows may promise more than the file has room for, and fail before they deliver. */
    if (!size_multiply(&count, table->columns))
        count = file->bytes;
    TRY(numbers_begin(file, size_min(count, file->bytes), &numbers));
    do
        TRY(add_row(table, &row, &numbers));
    while (next_row(&row));
    if (!fit_table(file->port, table->rows, table->columns, tensor))
        return refuse_table(file, table->rows, table->columns);
    return numbers_finish(&numbers, tensor);
}

/* Readings that the input's shape could not confirm. */
static void warn_of_doubts(const csv_table *table, const ingot_tensor *tensor)
{
    const ingot_port *port = table->file->port;
    csv_cursor header = table->heading.header;
    size_t names = outline_row(header).end;
    bool is_one_column = table->margin + table->columns == 1;
    bool takes_any_width =
        port->rank == RANK_UNKNOWN || (tensor->rank && port->shape[tensor->rank - 1] < 0);

    if (table->may_be_one_column && table->columns == 2 && (table->rows > 1 || names) &&
        takes_any_width && type_is_float(port->type))
        print_warning("%s is read as two columns; " COMMA_ADVICE, table->file->path);
    if (names > 1 && names != table->margin + table->columns && (takes_any_width || is_one_column))
        print_warning("%s: line %zu is taken for a title, since it has %zu columns and the rows "
                      "have %zu",
                      table->file->path, header.line, names, table->margin + table->columns);
    if (is_one_column && table->first_gap)
        print_warning("%s: line %zu has no number, and is skipped", table->file->path,
                      table->first_gap);
    if (table->heading.has_two_headers || (is_one_column && count_cells_with(header, "0123456789")))
        print_warning("%s: line %zu, \"%.*s\", is taken for a header", table->file->path,
                      header.line, JSON_SHOW(cell_at(header, 0)));
}

static ingot_status read_table(const input_file *file, const char *text, ingot_tensor *tensor)
{
    csv_table table = {.file = file, .heading = find_heading(start_of(file, text))};
    csv_cursor header = table.heading.header;

    if (!table.heading.data.is_in_row && header.is_in_row)
        return BAD_FILE(file, "it has no row of numbers; line %zu starts with \"%.*s\"",
                        header.line, JSON_SHOW(cell_at(header, outline_row(header).first)));
    if (!table.heading.data.is_in_row)
        return BAD_FILE(file, "the file is empty, but for blank lines or comments");
    measure(&table);
    settle_numbering(&table);
    TRY(choose_mark(&table));

    ingot_status status = read_rows(&table, tensor);
    if (status == INGOT_OK)
        warn_of_doubts(&table, tensor);
    else if (table.may_be_one_column && strchr(table.heading.data.next, ','))
        report_append(&file->program->error, "; " COMMA_ADVICE);
    return status;
}

ingot_status read_csv(const input_file *file, ingot_tensor *tensor)
{
    char *text;

    TRY(decode_text(file, &text));

    ingot_status status = read_table(file, text, tensor);
    arena_release_block(&file->program->memory, text);
    return status;
}
