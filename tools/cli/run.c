/* ingot run */
#include <stdio.h>
#include <string.h>

#include "formats/npy/npz.h"
#include "tools/cli/inputs.h"
#include "tools/cli/print.h"
#include "tools/cli/print_outputs.h"
#include "tools/convert/output_file.h"
#include "tools/convert/paths.h"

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
    word_list operands = {program->options.words.items + first, end - first};
    tensor_set inputs;

    TRY(read_inputs(program, model, operands, &inputs, NULL));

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
        TRY(print_outputs(program, model, &outputs));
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
    if (is_a_run_each(&model, input_operands(program)))
        return run_each(program, &model);
    TRY(run_once(program, &model, 1, program->options.words.count));
    TRY(list_outputs(program, &model, &outputs));
    if (program->options.output)
        TRY(save(program, outputs.tensors, outputs.count));
    return print_outputs(program, &model, &outputs);
}
