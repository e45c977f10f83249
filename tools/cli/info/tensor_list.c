#include "tools/cli/info/info.h"

#include <stdio.h>

#include "tools/cli/model/inner_tensors.h"
#include "tools/cli/output/print.h"

/* With tabs between, since a name may have spaces. */
static void print_row(const source_tensor *tensor, const ingot_port *port)
{
    print_text(tensor->name);
    putchar('\t');
    print_type(port, print_text);
    putchar('\t');
    print_text(tensor->operator_name);
    putchar('\n');
}

static void print_json_row(const source_tensor *tensor, const ingot_port *port, bool is_first)
{
    printf("%s{\"name\": ", is_first ? "" : ", ");
    print_json_text(tensor->name);
    fputs(", ", stdout);
    print_json_type(port);
    fputs(", \"operator\": ", stdout);
    print_json_text(tensor->operator_name);
    putchar('}');
}

ingot_status print_tensor_list(cli *program, const loaded_model *model)
{
    const char *obstacle = inner_tensor_obstacle(model);
    const model_graph *graph = NULL;
    bool json = program->options.json;
    size_t count = 0;

    if (obstacle)
        return USAGE_ERROR(program, "%s: %s", program->options.words.items[0], obstacle);
    TRY(import_inner_tensors(program, &graph));
    fputs(json ? "{\"tensors\": [" : "", stdout);
    for (const source_tensor *tensor = graph->source_tensors; tensor; tensor = tensor->next) {
        if (!tensor->value)
            continue;

        ingot_port port = port_of_value(graph, tensor->value);
        if (json)
            print_json_row(tensor, &port, count++ == 0);
        else
            print_row(tensor, &port);
    }
    fputs(json ? "]}\n" : "", stdout);
    return INGOT_OK;
}
