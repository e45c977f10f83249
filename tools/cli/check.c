/* ingot check */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "formats/flat/element.h"
#include "formats/onnx/test_data.h"
#include "tools/cli/inputs.h"
#include "tools/cli/print.h"
#include "tools/convert/paths.h"
#include "tools/convert/pipeline.h"

/* ONNX's test suite allows bfloat16 this much, whatever is asked for. */
#define LEAST_BF16_TOLERANCE 0x1p-6

typedef struct {
    tensor_set inputs;
    tensor_set expected; /* by the outputs' names; an empty container is one with no type */
} test_case;

/* ---- Reading --------------------------------------------------------------------------------- */

static ingot_status add_values(cli *program, const ingot_port *port, value_list values,
                               tensor_set *set)
{
    if (!values.count)
        return tensor_set_add(
            program, set,
            (ingot_tensor){.name = port->name, .sequence_length = values.items ? 0 : -1});
    for (size_t i = 0; values.items && i < values.count; i++) {
        const graph_value *value = values.items[i];
        ingot_tensor item = {.name = port->name,
                             .type = value->type,
                             .rank = value->shape.rank,
                             .data = value->data,
                             .bytes = graph_value_bytes(value)};
        memcpy(item.shape, value->shape.dims, sizeof item.shape);
        TRY(tensor_set_add_copy(program, set, item));
    }
    return INGOT_OK;
}

/* input_0.pb, output_0.pb and so on, in the folder of the case. */
static const char *numbered_path(cli *program, bool is_output, size_t number)
{
    char name[48] = "";

    text_append(name, sizeof name, "%s_%zu.pb", is_output ? "output" : "input", number);
    return path_join(&program->memory, program->options.words.items[1], name);
}

/* Reads one file for each port. */
static ingot_status read_numbered(cli *program, bool is_output, const ingot_port *ports,
                                  size_t count, tensor_set *set)
{
    const char *surplus = numbered_path(program, is_output, count);
    struct stat status;

    if (surplus && stat(surplus, &status) == 0)
        return FAIL(&program->error, INGOT_BAD_INPUT, "%s: the model has only %zu of these",
                    surplus, count);
    for (size_t i = 0; i < count; i++) {
        const char *path = numbered_path(program, is_output, i);
        model_source file;
        conversion work;

        if (!path)
            return INGOT_NO_MEMORY;
        TRY(source_open(&program->memory, path, &file));
        pipeline_begin(&work, &file);

        value_list values = onnx_read_test_data(&work.graph, file.data, file.bytes,
                                                ports[i].flags & PORT_CONTAINER);
        if (work.graph.status != INGOT_OK) {
            report_prepend(&program->error, "%s: ", path);
            return work.graph.status;
        }
        if (values.items || is_output) /* an absent input is left out */
            TRY(add_values(program, &ports[i], values, set));
    }
    return INGOT_OK;
}

static bool is_output_name(const loaded_model *model, const char *name)
{
    for (size_t i = 0; name && i < model->info.output_count; i++)
        if (strcmp(model->outputs[i].name, name) == 0)
            return true;
    return false;
}

static ingot_status read_case(cli *program, const loaded_model *model, test_case *test)
{
    const word_list *words = &program->options.words;
    struct stat status;
    tensor_set others;

    if (words->count == 2 && stat(words->items[1], &status) == 0 && S_ISDIR(status.st_mode)) {
        TRY(read_numbered(program, false, model->inputs, model->info.input_count, &test->inputs));
        return read_numbered(program, true, model->outputs, model->info.output_count,
                             &test->expected);
    }
    TRY(read_inputs(program, model, input_operands(program), &test->inputs, &others));
    for (size_t i = 0; i < others.count; i++)
        TRY(tensor_set_add(program,
                           is_output_name(model, others.tensors[i].name) ? &test->expected
                                                                         : &test->inputs,
                           others.tensors[i]));
    if (!test->expected.count)
        return FAIL(&program->error, INGOT_BAD_INPUT,
                    "nothing to compare with: no array has the name of an output, such as \"%s\"",
                    model->info.output_count ? model->outputs[0].name : "");
    return INGOT_OK;
}

/* ---- Comparing ------------------------------------------------------------------------------- */

static bool elements_agree(const cli_options *options, const ingot_tensor *actual,
                           const ingot_tensor *expected, size_t index)
{
    double got = element_value(actual->type, actual->data, index);
    double wanted = element_value(expected->type, expected->data, index);
    double relative = options->relative_tolerance;
    int64_t exact[2];

    if (!type_is_float(actual->type)) {
        element_convert(actual->type, actual->data, index, INGOT_I64, &exact[0]);
        element_convert(expected->type, expected->data, index, INGOT_I64, &exact[1]);
        return exact[0] == exact[1];
    }
    if (!isfinite(wanted))
        return got == wanted || (isnan(got) && isnan(wanted));
    if (actual->type == INGOT_BF16)
        relative = fmax(relative, LEAST_BF16_TOLERANCE);
    return fabs(got - wanted) <= options->absolute_tolerance + relative * fabs(wanted);
}

/* Prints how they differ, if they do. */
static bool tensors_agree(const cli_options *options, const ingot_tensor *actual,
                          const ingot_tensor *expected)
{
    tensor_shape got = shape_of(actual->rank, actual->shape);
    tensor_shape wanted = shape_of(expected->rank, expected->shape);
    size_t count = shape_product(&got, 0, got.rank);
    size_t wrong = 0;
    size_t first = 0;

    if (actual->type != expected->type || !shapes_equal(&got, &wanted)) {
        printf("expected %s, got %s\n", describe_tensor(expected->type, &wanted).text,
               describe_tensor(actual->type, &got).text);
        return false;
    }
    for (size_t i = 0; i < count; i++)
        if (!elements_agree(options, actual, expected, i) && wrong++ == 0)
            first = i;
    if (wrong)
        printf("%zu of %zu elements differ; at %zu, expected %.9g, got %.9g\n", wrong, count, first,
               element_value(expected->type, expected->data, first),
               element_value(actual->type, actual->data, first));
    return !wrong;
}

/* Prints a line for an output, unless nothing is expected of it. */
static ingot_status check_output(cli *program, const loaded_model *model, size_t index,
                                 const tensor_set *all_expected, size_t *failures)
{
    const ingot_tensor *result = &model->results[index];
    tensor_set actual = {0};
    tensor_set expected = {0};

    for (size_t i = 0; i < all_expected->count; i++)
        if (strcmp(all_expected->tensors[i].name, result->name) == 0)
            TRY(tensor_set_add(program, &expected, all_expected->tensors[i]));
    if (!expected.count)
        return INGOT_OK;
    TRY(fetch_output(program, model, index, &actual));

    int64_t length = model->outputs[index].flags & PORT_CONTAINER ? result->sequence_length : 1;
    int64_t wanted =
        expected.tensors->type ? (int64_t)expected.count : expected.tensors->sequence_length;
    bool agrees =
        length == wanted || (!(model->outputs[index].flags & PORT_CONTAINER) && wanted > 0);
    print_text(result->name);
    fputs(": ", stdout);
    if (!agrees)
        printf("expected %lld elements, got %lld\n", (long long)wanted, (long long)length);
    for (size_t i = 0; agrees && i < actual.count; i++)
        agrees = tensors_agree(&program->options, &actual.tensors[i], &expected.tensors[i]);
    if (agrees)
        puts("ok");
    *failures += !agrees;
    return INGOT_OK;
}

ingot_status check_command(cli *program)
{
    loaded_model model;
    test_case test = {0};
    size_t failures = 0;

    if (program->options.words.count < 2)
        return USAGE_ERROR(program, "name the data: a test_data_set folder, or a .npz file");
    TRY(load_model(program, TO_RUN, &model));
    TRY(start_session(program, &model));
    TRY(read_case(program, &model, &test));
    TRY(ingot_run(model.session, test.inputs.tensors, test.inputs.count, model.results,
                  model.info.output_count, NULL, &program->error));
    for (size_t i = 0; i < model.info.output_count; i++)
        TRY(check_output(program, &model, i, &test.expected, &failures));
    if (failures)
        return FAIL(&program->error, INGOT_BAD_INPUT, "outputs that differ from the expected: %zu",
                    failures);
    return INGOT_OK;
}
