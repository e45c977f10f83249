/* ingot run */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/flat/element.h"
#include "formats/npy/npz.h"
#include "tools/cli/inputs.h"
#include "tools/cli/print.h"
#include "tools/convert/output_file.h"
#include "tools/convert/paths.h"

enum { MOST_SHOWN = 100, SHOWN_AT_EACH_END = 8 };

typedef struct {
    double value;
    size_t index;
} ranked_element;

/* ---- Printing -------------------------------------------------------------------------------- */

static void print_element(const ingot_tensor *tensor, size_t index)
{
    int64_t integer = 0;

    element_convert(tensor->type, tensor->data, index, INGOT_I64, &integer);
    if (type_is_float(tensor->type))
        printf("%.6g", element_value(tensor->type, tensor->data, index));
    else if (tensor->type == INGOT_U64)
        printf("%llu", (unsigned long long)integer);
    else
        printf("%lld", (long long)integer);
}

static void print_elements(const ingot_tensor *tensor, size_t count, size_t row_length)
{
    bool is_cut = count > MOST_SHOWN;

    for (size_t i = 0; i < count; i++) {
        if (is_cut && i == SHOWN_AT_EACH_END) {
            fputs(" ...", stdout);
            i = count - SHOWN_AT_EACH_END;
        }
        fputs(i == 0 ? "  " : !is_cut && i % row_length == 0 ? "\n  " : " ", stdout);
        print_element(tensor, i);
    }
    fputs(count ? "\n" : "", stdout);
}

/* The largest first, NaN last, and ties by position. */
static int by_rank(const void *left, const void *right)
{
    const ranked_element *a = left;
    const ranked_element *b = right;

    if (!isnan(a->value) != !isnan(b->value))
        return isnan(a->value) ? 1 : -1;
    if (a->value > b->value || a->value < b->value)
        return a->value > b->value ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

static ingot_status print_top(cli *program, const ingot_tensor *tensor, size_t count,
                              size_t row_length)
{
    ranked_element *row = arena_take_block(&program->memory, row_length * sizeof *row);

    if (!row)
        return INGOT_NO_MEMORY;
    for (size_t start = 0, number = 0; start < count; start += row_length, number++) {
        for (size_t i = 0; i < row_length; i++)
            row[i] = (ranked_element){element_value(tensor->type, tensor->data, start + i), i};
        qsort(row, row_length, sizeof *row, by_rank);
        if (row_length < count)
            printf(" row %zu\n", number);
        for (size_t i = 0; i < row_length && i < program->options.top; i++) {
            printf("  %zu\t", row[i].index);
            print_element(tensor, start + row[i].index);
            putchar('\n');
        }
    }
    arena_release_block(&program->memory, row);
    return INGOT_OK;
}

static ingot_status print_output(cli *program, const ingot_tensor *tensor)
{
    tensor_shape shape = shape_of(tensor->rank, tensor->shape);
    size_t count = shape_product(&shape, 0, shape.rank);
    int last = shape.rank - 1;

    /* A row is the last axis, but classes may come as [N,1000,1,1]. */
    while (last > 1 && shape.dims[last] == 1)
        last--;

    size_t row_length = count && last >= 0 ? (size_t)shape.dims[last] : 1;
    print_text(tensor->name);
    printf(": %s\n", describe_tensor(tensor->type, &shape).text);
    if (program->options.top)
        return print_top(program, tensor, count, row_length);
    if (!program->options.output)
        print_elements(tensor, count, row_length);
    return INGOT_OK;
}

static ingot_status print_outputs(cli *program, const tensor_set *outputs)
{
    for (size_t i = 0; i < outputs->count; i++)
        TRY(print_output(program, &outputs->tensors[i]));
    return INGOT_OK;
}

/* ---- Saving ---------------------------------------------------------------------------------- */

static bool saves_npy(const cli *program)
{
    const char *dot = program->options.output ? strrchr(program->options.output, '.') : NULL;

    return dot && strcmp(dot, ".npy") == 0;
}

static ingot_status write_npy(output_file *file, const ingot_tensor *tensor, ingot_error *error)
{
    npy_header header;

    TRY(npy_make_header(tensor, &header, error));
    TRY(output_write(file, header.bytes, header.size));
    return output_write(file, tensor->data, tensor->bytes);
}

static ingot_status save(cli *program, const ingot_tensor *tensors, size_t count)
{
    bool is_npy = saves_npy(program);
    output_file file;

    if (is_npy && count != 1)
        return USAGE_ERROR(program, "a .npy file holds one array, and there will be %zu; use .npz",
                           count);
    TRY(output_open(&program->memory, program->options.output, &file));
    return output_close(&file,
                        is_npy ? write_npy(&file, tensors, &program->error)
                               : npz_write(tensors, count, output_write, &file, &program->error));
}

/* Joins a number and a name with a slash, in either order. NULL if there is no memory. */
static const char *numbered(cli *program, const char *name, size_t number, bool number_first)
{
    char digits[24] = "";

    text_append(digits, sizeof digits, "%zu", number);
    return path_join(&program->memory, number_first ? digits : name, number_first ? name : digits);
}

/* Lists the last run's outputs, with a sequence's elements as "NAME/0" and so on. */
static ingot_status list_outputs(cli *program, const loaded_model *model, tensor_set *outputs)
{
    outputs->count = 0;
    for (size_t i = 0; i < model->info.output_count; i++) {
        size_t first = outputs->count;
        TRY(fetch_output(program, model, i, outputs));
        if (!(model->outputs[i].flags & INGOT_PORT_SEQUENCE))
            continue;
        for (ingot_tensor *each = outputs->tensors + first;
             each < outputs->tensors + outputs->count; each++) {
            each->name =
                numbered(program, each->name, (size_t)(each - outputs->tensors) - first, false);
            if (!each->name)
                return INGOT_NO_MEMORY;
        }
    }
    return INGOT_OK;
}

/* Copies a run's outputs out of the workspace, under the names "RUN/NAME". */
static ingot_status keep_outputs(cli *program, size_t run, const tensor_set *outputs,
                                 tensor_set *kept)
{
    for (size_t i = 0; i < outputs->count; i++) {
        ingot_tensor tensor = outputs->tensors[i];
        tensor.name = numbered(program, tensor.name, run, true);
        TRY(tensor.name ? tensor_set_add_copy(program, kept, tensor) : INGOT_NO_MEMORY);
    }
    return INGOT_OK;
}

/* In NAME=FILE, the name may have '=' in it too. */
static bool may_name_file(const char *operand, const char *path)
{
    for (const char *equals = operand; (equals = strchr(equals, '='));)
        if (paths_are_one_file(path, ++equals))
            return true;
    return paths_are_one_file(path, operand);
}

static ingot_status check_destination(cli *program)
{
    const cli_options *options = &program->options;

    for (size_t i = 0; options->output && i < options->words.count; i++)
        if (may_name_file(options->words.items[i], options->output))
            return USAGE_ERROR(program, "-o would overwrite %s", options->words.items[i]);
    return INGOT_OK;
}

/* ---- Running --------------------------------------------------------------------------------- */

/* Runs on the operands [first, end). */
static ingot_status run_once(cli *program, const loaded_model *model, size_t first, size_t end)
{
    tensor_set inputs;

    TRY(read_inputs(program, model, first, end, &inputs));

    ingot_status status = ingot_run(model->session, inputs.tensors, inputs.count, model->results,
                                    model->info.output_count, NULL, &program->error);
    if (status != INGOT_OK && end - first == 1)
        report_prepend(&program->error, "%s: ", program->options.words.items[first]);
    TRY(status);
    for (size_t i = 0; i < inputs.count; i++)
        arena_release_block(&program->memory, (void *)inputs.tensors[i].data);
    return INGOT_OK;
}

static ingot_status run_each(cli *program, const loaded_model *model)
{
    const word_list *words = &program->options.words;
    tensor_set outputs = {0};
    tensor_set kept = {0};

    if (saves_npy(program))
        return USAGE_ERROR(program,
                           "a .npy file holds one array, and there will be %zu runs; use .npz",
                           words->count - 1);
    for (size_t run = 0; run + 1 < words->count; run++) {
        TRY(run_once(program, model, run + 1, run + 2));
        TRY(list_outputs(program, model, &outputs));
        fputs("# ", stdout);
        print_text(words->items[run + 1]);
        putchar('\n');
        TRY(print_outputs(program, &outputs));
        if (program->options.output)
            TRY(keep_outputs(program, run, &outputs, &kept));
    }
    return program->options.output ? save(program, kept.tensors, kept.count) : INGOT_OK;
}

ingot_status run_command(cli *program)
{
    loaded_model model;
    tensor_set outputs = {0};

    TRY(check_destination(program));
    TRY(load_model(program, TO_RUN, &model));
    TRY(start_session(program, &model));
    if (is_a_run_each(program, &model))
        return run_each(program, &model);
    TRY(run_once(program, &model, 1, program->options.words.count));
    TRY(list_outputs(program, &model, &outputs));
    if (program->options.output)
        TRY(save(program, outputs.tensors, outputs.count));
    return print_outputs(program, &outputs);
}
