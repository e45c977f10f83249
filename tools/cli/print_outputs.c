#include "tools/cli/print_outputs.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/flat/element.h"
#include "formats/flat/shape.h"
#include "tools/cli/print.h"

enum { MOST_SHOWN = 100, SHOWN_AT_EACH_END = 8 };

/* A tensor, and the model's output that it is, if that has labels. */
typedef struct {
    const ingot_tensor *tensor;
    const loaded_model *model;
    const ingot_port *port;
} shown_output;

typedef struct {
    double value;
    size_t index;
} ranked_element;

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

static void print_label(const shown_output *shown, size_t index)
{
    if (shown->port) {
        putchar('\t');
        print_text(label_of(shown->model, (size_t)(shown->port - shown->model->outputs), index));
    }
    putchar('\n');
}

static void print_classes(const shown_output *shown, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double index = element_value(shown->tensor->type, shown->tensor->data, i);
        fputs("  ", stdout);
        print_element(shown->tensor, i);
        print_label(shown, index >= 0 && index <= UINT32_MAX ? (size_t)index : SIZE_MAX);
    }
}

static ingot_status print_top(cli *program, const shown_output *shown, size_t count,
                              size_t row_length)
{
    const ingot_tensor *tensor = shown->tensor;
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
            print_label(shown, row[i].index);
        }
    }
    arena_release_block(&program->memory, row);
    return INGOT_OK;
}

static ingot_status print_output(cli *program, const shown_output *shown)
{
    const ingot_tensor *tensor = shown->tensor;
    tensor_shape shape = shape_of(tensor->rank, tensor->shape);
    size_t count = shape_product(&shape, 0, shape.rank);
    int last = shape.rank - 1;

    /* A row is the last axis, but classes may come as [N,1000,1,1]. */
    while (last > 1 && shape.dims[last] == 1)
        last--;

    size_t row_length = count && last >= 0 ? (size_t)shape.dims[last] : 1;
    print_text(tensor->name);
    printf(": %s\n", describe_tensor(tensor->type, &shape).text);
    if (shown->port && shown->port->flags & INGOT_PORT_CLASS)
        print_classes(shown, count);
    else if (program->options.top)
        return print_top(program, shown, count, row_length);
    else if (!program->options.output)
        print_elements(tensor, count, row_length);
    return INGOT_OK;
}

ingot_status print_outputs(cli *program, const loaded_model *model, const tensor_set *outputs)
{
    for (size_t i = 0; i < outputs->count; i++) {
        shown_output shown = {&outputs->tensors[i], model, NULL};
        for (size_t port = 0; port < model->info.output_count; port++)
            if (model->outputs[port].label_count &&
                strcmp(model->outputs[port].name, shown.tensor->name) == 0)
                shown.port = &model->outputs[port];
        TRY(print_output(program, &shown));
    }
    return INGOT_OK;
}
