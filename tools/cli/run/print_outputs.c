/* Printing a run's outputs for people. */
#include "tools/cli/run/outputs.h"

#include <stdio.h>

#include "formats/base/element.h"
#include "formats/base/shape.h"
#include "tools/cli/output/print.h"

enum { MOST_SHOWN = 100, SHOWN_AT_EACH_END = 8 };

void print_integer_element(const ingot_tensor *tensor, size_t index)
{
    int64_t integer = 0;

    element_convert(tensor->type, tensor->data, index, INGOT_I64, &integer);
    if (tensor->type == INGOT_U64)
        printf("%llu", (unsigned long long)integer);
    else
        printf("%lld", (long long)integer);
}

static void print_element(const ingot_tensor *tensor, size_t index)
{
    if (type_is_float(tensor->type))
        printf("%.6g", element_value(tensor->type, tensor->data, index));
    else
        print_integer_element(tensor, index);
}

static void print_elements(const shown_output *shown)
{
    bool is_cut = shown->count > MOST_SHOWN;

    for (size_t i = 0; i < shown->count; i++) {
        if (is_cut && i == SHOWN_AT_EACH_END) {
            fputs(" ...", stdout);
            i = shown->count - SHOWN_AT_EACH_END;
        }
        fputs(i == 0 ? "  " : !is_cut && i % shown->row_length == 0 ? "\n  " : " ", stdout);
        print_element(shown->tensor, i);
    }
    fputs(shown->count ? "\n" : "", stdout);
}

static void print_labeled_element(const ingot_tensor *tensor, size_t index, const char *label)
{
    print_element(tensor, index);
    if (label) {
        putchar('\t');
        print_text(label);
    }
    putchar('\n');
}

static void print_classes(const shown_output *shown)
{
    for (size_t i = 0; i < shown->count; i++) {
        fputs("  ", stdout);
        print_labeled_element(shown->tensor, i, label_held(shown, i));
    }
}

static ingot_status print_top(cli *program, const shown_output *shown)
{
    ranked_element *row = arena_allocate(&program->memory, shown->row_length, sizeof *row);

    if (!row)
        return INGOT_NO_MEMORY;
    for (size_t start = 0; start < shown->count; start += shown->row_length) {
        rank_row(shown, start, row);
        if (shown->row_length < shown->count)
            printf(" row %zu\n", start / shown->row_length);
        for (size_t i = 0; i < shown->top; i++) {
            printf("  %zu\t", row[i].index);
            print_labeled_element(shown->tensor, start + row[i].index,
                                  shown->port ? label_at(shown, row[i].index) : NULL);
        }
    }
    return INGOT_OK;
}

ingot_status print_outputs(cli *program, const loaded_model *model, const tensor_set *outputs)
{
    for (size_t i = 0; i < outputs->count; i++) {
        const ingot_tensor *tensor = &outputs->tensors[i];
        tensor_shape shape = shape_of(tensor->rank, tensor->shape);
        shown_output shown = show_output(program, model, tensor);

        print_text(tensor->name);
        printf(": %s\n", describe_tensor(tensor->type, &shape).text);
        if (shown.is_classes)
            print_classes(&shown);
        else if (shown.top)
            TRY(print_top(program, &shown));
        else if (!program->options.output)
            print_elements(&shown);
    }
    return INGOT_OK;
}
