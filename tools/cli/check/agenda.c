#include "tools/cli/check/agenda.h"

#include <stdio.h>
#include <string.h>

#include "formats/source/inventory.h"
#include "tools/cli/check/test_case.h"
#include "tools/cli/model/ports.h"
#include "tools/cli/options/values.h"
#include "tools/cli/output/print.h"

/* Each takes a search through all names, and another model's data has nothing but wrong ones. */
enum { MOST_SUGGESTIONS = 20 };

ingot_status agenda_begin(cli *program, const tensor_set *expected, agenda *list)
{
    *list =
        (agenda){.items = arena_allocate(&program->memory, expected->count, sizeof(agenda_item))};
    if (!list->items)
        return INGOT_NO_MEMORY;
    for (size_t i = 0; i < expected->count; i++)
        TRY(tensor_set_add(program, &list->rest, expected->tensors[i]));
    return INGOT_OK;
}

static ingot_status add_if_expected(cli *program, agenda *list, agenda_item item, uint32_t flags)
{
    TRY(move_named(program, &list->rest, item.name, flags & INGOT_PORT_SEQUENCE, &item.expected));
    if (item.expected.count)
        list->items[list->count++] = item;
    return INGOT_OK;
}

ingot_status agenda_add_outputs(cli *program, agenda *list, const loaded_model *model)
{
    for (size_t i = 0; i < model->info.output_count; i++) {
        agenda_item item = {.name = model->outputs[i].name, .model = model, .output = i};
        TRY(add_if_expected(program, list, item, model->outputs[i].flags));
    }
    return INGOT_OK;
}

ingot_status agenda_add_inner(cli *program, agenda *list, const loaded_model *model,
                              const model_graph *source, loaded_model *opened)
{
    size_t first = list->count;
    word_list names = {0};

    for (const source_tensor *each = source->source_tensors; each; each = each->next) {
        agenda_item item = {each->name, each->operator_name, .model = opened,
                            .output = names.count};
        size_t before = list->count;

        if (!each->value)
            continue;
        TRY(add_if_expected(program, list, item, each->value->container.flags));
        /* The model's own outputs stay, for its states' sake. */
        if (list->count > before || find_output(model, each->name))
            TRY(append_word(program, &names, each->name));
    }
    if (list->count == first)
        return INGOT_OK;
    program->options.convert.outputs = names.items;
    program->options.convert.output_count = names.count;
    return load_model(program, TO_RUN, opened);
}

static void print_stranger(const char *name, const loaded_model *model, const model_graph *source,
                           bool suggests)
{
    spelling_guess guess = {.typed = name};
    ingot_error remark;

    report(&remark, INGOT_BAD_INPUT, "the model has no %s of that name",
           source ? "tensor" : "input or output");
    offer_ports(&guess, model->inputs, model->info.input_count);
    offer_ports(&guess, model->outputs, model->info.output_count);
    for (const source_tensor *each = source && suggests ? source->source_tensors : NULL; each;
         each = each->next)
        spelling_offer(&guess, each->name, strlen(each->name));
    spelling_suggest(&guess, &remark);
    print_text(name);
    fputs(": ", stdout);
    print_text(remark.message);
    putchar('\n');
}

static bool has_item(const agenda *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i].name, name) == 0)
            return true;
    return false;
}

ingot_status agenda_report_rest(cli *program, agenda *list, const loaded_model *model,
                                const model_graph *source)
{
    for (const source_tensor *each = source ? source->source_tensors : NULL; each;
         each = each->next) {
        tensor_set dropped = {0};

        TRY(move_named(program, &list->rest, each->name, false, &dropped));
        if (!dropped.count)
            continue;
        print_text(each->name);
        puts(each->operator_name ? ": not compared, since no output needs it"
                                 : ": not compared, since it is a weight");
    }
    for (size_t i = 0; i < list->rest.count; i++)
        print_stranger(list->rest.tensors[i].name, model, source, i < MOST_SUGGESTIONS);
    for (size_t i = 0; i < model->info.output_count; i++) {
        if (has_item(list, model->outputs[i].name))
            continue;
        print_text(model->outputs[i].name);
        puts(": not compared, since the data has no values for it");
    }
    return INGOT_OK;
}
