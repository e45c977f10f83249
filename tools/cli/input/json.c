/* JSON as an input: a number, nested arrays of them, or an object of those by the inputs' names. */
#include <string.h>

#include "tools/cli/data/fit_shape.h"
#include "tools/cli/data/fit_type.h"
#include "tools/cli/input/readers.h"
#include "tools/cli/options/values.h"

static void *allocate(void *memory, size_t count, size_t size)
{
    return arena_allocate(memory, count, size);
}

static ingot_status add_member(input_file member, const json_value *value, input_list *list)
{
    member.member = copy_word(member.program, value->key.data, value->key.size);
    if (!member.member)
        return INGOT_NO_MEMORY;
    member.name = member.name ? member.name : member.member;
    member.json = value;
    return input_list_add(list, &member);
}

ingot_status list_json_members(const input_file *file, input_list *list)
{
    input_file parsed = *file;

    TRY(json_parse((json_text){file->data, file->bytes},
                   (json_memory){allocate, &file->program->memory}, &parsed.json,
                   &file->program->error));
    if (parsed.json->kind != JSON_OBJECT)
        return input_list_add(list, &parsed);
    if (file->name && parsed.json->count != 1)
        return BAD_FILE(file, "it has %u members, and one input takes one",
                        (unsigned)parsed.json->count);
    for (const json_value *value = parsed.json->first; value; value = value->next)
        TRY(add_member(parsed, value, list));
    return INGOT_OK;
}

/* ---- Reading a value ------------------------------------------------------------------------- */

/* Passes a status on, with the value's place before its error. */
static ingot_status blame(const input_file *file, const json_value *value, ingot_status status)
{
    json_text source = {file->data, file->bytes};
    uintptr_t at = (uintptr_t)value->text.data - (uintptr_t)source.data;

    if (status != INGOT_OK && at < source.size) /* a string with escapes lies elsewhere */
        json_prepend_place(&file->program->error, source, at);
    return status;
}

/* The parser's own numbers may be a bit off, and hold no more than a double does. */
static ingot_status add_number(number_list *numbers, const json_value *value)
{
    static const char *const kinds[] = {
        [JSON_NULL] = "null", [JSON_ARRAY] = "an array", [JSON_OBJECT] = "an object"};
    text_piece piece = {value->text.data, value->text.size};
    numeral written;

    if (value->kind == JSON_BOOL)
        return numbers_add_real(numbers, value->number);
    if (value->kind == JSON_NUMBER)
        piece.size = strcspn(piece.data, ",]} \t\n");
    else if (value->kind != JSON_STRING)
        return BAD_FILE(numbers->file, "expected a number, got %s", kinds[value->kind]);
    if (memchr(piece.data, ',', piece.size) || !parse_numeral(piece, '.', &written))
        return BAD_FILE(numbers->file, "\"%.*s\" is not a number", JSON_SHOW(piece));
    return numbers_add_numeral(numbers, &written);
}

static ingot_status check_length(const input_file *file, const json_value *value, int64_t length)
{
    if (value->kind != JSON_ARRAY)
        return BAD_FILE(file, "expected an array of %lld, like the first", (long long)length);
    if (value->count != length)
        return BAD_FILE(file, "this array has a length of %u, but the first has %lld",
                        (unsigned)value->count, (long long)length);
    return INGOT_OK;
}

/* Walks the arrays in order, and stops at the first thing that departs from the shape. */
static ingot_status add_numbers(number_list *numbers, const tensor_shape *shape)
{
    const input_file *file = numbers->file;
    const json_value *path[INGOT_MAX_RANK + 1] = {file->json};
    int depth = 0;

    do {
        const json_value *value = path[depth];
        TRY(blame(file, value,
                  depth < shape->rank ? check_length(file, value, shape->dims[depth])
                                      : add_number(numbers, value)));
        if (value->first) {
            path[++depth] = value->first;
            continue;
        }
        while (depth && !path[depth]->next)
            depth--;
        path[depth] = path[depth]->next;
    } while (depth);
    return INGOT_OK;
}

static ingot_status fit_shape(const input_file *file, const tensor_shape *shape,
                              ingot_tensor *tensor)
{
    size_t count = shape_product(shape, 0, shape->rank);
    size_t rows = shape->rank == 2 ? (size_t)shape->dims[0] : 1;
    size_t columns = shape->rank == 2 ? (size_t)shape->dims[1] : count;

    set_shape(tensor, shape);
    if (fit_axes(file->port, tensor) || shape->rank > 2)
        return INGOT_OK; /* or the run says what is wrong */

    /* Unlike a table, JSON has no need to write a list as a column: [[1], [2]] is two samples. */
    if (shape->rank == 2 ? columns != 1 && fit_table(file->port, rows, columns, tensor)
                         : fit_count(file->port, count, tensor))
        return INGOT_OK;
    return refuse_table(file, rows, columns);
}

ingot_status read_json(const input_file *file, ingot_tensor *tensor)
{
    tensor_shape shape = {0};
    number_list numbers;
    size_t count = 0;

    for (const json_value *value = file->json; value && value->kind == JSON_ARRAY;
         value = value->first) {
        if (shape.rank == INGOT_MAX_RANK)
            return BAD_FILE(file, "its arrays nest deeper than the limit of %d", INGOT_MAX_RANK);
        shape.dims[shape.rank++] = value->count;
    }

    /* Ragged arrays may promise more than the file has room for, and fail before they deliver. */
    if (!shape_count(&shape, &count))
        count = file->bytes;
    TRY(numbers_begin(file, size_min(count, file->bytes), &numbers));
    TRY(add_numbers(&numbers, &shape));
    TRY(fit_shape(file, &shape, tensor));
    return numbers_finish(&numbers, tensor);
}
