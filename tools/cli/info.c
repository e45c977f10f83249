/* ingot info */
#include <stdio.h>

#include "tools/cli/inputs.h"
#include "tools/cli/print.h"
#include "tools/cli/tally.h"

typedef struct {
    loaded_model model;
    operator_tally operators;
    ingot_metadata *metadata;
    bool is_embedder;
    ingot_embedder_info embedder;
    ingot_plan plan; /* for the example shapes; zero if there is none */
} model_facts;

static ingot_status plan_example(cli *program, model_facts *facts)
{
    loaded_model *model = &facts->model;
    ingot_tensor *inputs =
        arena_allocate(&program->memory, model->info.input_count, sizeof *inputs);

    if (!inputs)
        return INGOT_NO_MEMORY;
    for (size_t i = 0; i < model->info.input_count; i++)
        inputs[i] = example_shape(program, &model->inputs[i]);
    if (start_session(program, model) == INGOT_OK)
        ingot_session_plan(model->session, inputs, model->info.input_count, NULL, 0, &facts->plan,
                           NULL);
    if (facts->plan.arena_bytes)
        facts->plan.arena_bytes -= model->converted_bytes;
    return INGOT_OK;
}

static ingot_status gather_facts(cli *program, model_facts *facts)
{
    const loaded_model *model = &facts->model;

    TRY(load_model(program, TO_DESCRIBE, &facts->model));
    facts->is_embedder = ingot_model_embedder(model->handle, &facts->embedder, NULL) == INGOT_OK;
    TRY(tally_operators(program, model, NULL, &facts->operators));
    facts->metadata =
        arena_allocate(&program->memory, model->info.metadata_count, sizeof *facts->metadata);
    if (!facts->metadata)
        return INGOT_NO_MEMORY;
    for (size_t i = 0; i < model->info.metadata_count; i++)
        TRY(ingot_model_metadata(model->handle, i, &facts->metadata[i], &program->error));
    return plan_example(program, facts);
}

static void print_ports(const char *label, const ingot_port *ports, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        printf("%-12s", label);
        print_text(ports[i].name);
        fputs(": ", stdout);
        print_port_type(&ports[i]);
        if (ports[i].label_count)
            printf(", with %u label%s", (unsigned)ports[i].label_count,
                   ports[i].label_count > 1 ? "s" : "");
        fputs(ports[i].flags & INGOT_PORT_ANY_RANK ? ", or a sequence of such" : "", stdout);
        putchar('\n');
    }
}

static bool has_free_sizes(const loaded_model *model)
{
    for (size_t i = 0; i < model->info.input_count; i++)
        for (int axis = 0; axis < model->inputs[i].rank; axis++)
            if (model->inputs[i].shape[axis] < 0)
                return true;
    return false;
}

static void print_prompt(const char *label, const char *prompt)
{
    if (!*prompt)
        return;
    printf("%-12s", label);
    print_json_text(prompt); /* whose quotes show a space at its end */
    putchar('\n');
}

static void print_embedder(const ingot_embedder_info *embedder)
{
    printf("embedder    %s, %u dimensions, %snormalized, ",
           embedder->is_static ? "static" : "contextual", (unsigned)embedder->dimensions,
           embedder->is_normalized ? "" : "not ");
    if (embedder->max_tokens)
        printf("at most %u tokens\n", (unsigned)embedder->max_tokens);
    else
        puts("any number of tokens");
    printf("space       %016llx\n", (unsigned long long)embedder->space);
    print_prompt("prompt", embedder->prompt);
    print_prompt("for queries", embedder->query_prompt);
}

static void print_facts(const model_facts *facts)
{
    const ingot_model_info *info = &facts->model.info;

    if (facts->is_embedder)
        print_embedder(&facts->embedder);
    print_ports("input", facts->model.inputs, info->input_count);
    print_ports("output", facts->model.outputs, info->output_count);
    printf("nodes       %u:", (unsigned)info->node_count);
    for (size_t i = 0; i < facts->operators.count; i++) {
        printf("%s %zu ", i ? "," : "", facts->operators.totals[i].nodes);
        print_text(facts->operators.totals[i].name);
    }
    printf("\nparameters  %llu\nfile        %llu bytes, format version %u\n",
           (unsigned long long)info->parameter_count, (unsigned long long)info->file_bytes,
           (unsigned)info->format_version);
    if (facts->plan.arena_bytes)
        printf("arena       %llu bytes%s\n", (unsigned long long)facts->plan.arena_bytes,
               has_free_sizes(&facts->model) ? ", with each free size 1 or as --dim says" : "");
    for (size_t i = 0; i < info->metadata_count; i++) {
        printf("%-12s", "metadata");
        print_text(facts->metadata[i].key);
        fputs(": ", stdout);
        print_text(facts->metadata[i].value);
        putchar('\n');
    }
}

/* A size is a number, a symbol's name, or null. */
static void print_json_shape(const ingot_port *port)
{
    fputs(port->rank < 0 ? "null" : "[", stdout);
    for (int axis = 0; axis < port->rank; axis++) {
        fputs(axis ? ", " : "", stdout);
        if (port->shape[axis] >= 0)
            printf("%lld", (long long)port->shape[axis]);
        else if (port->symbols[axis])
            print_json_text(port->symbols[axis]);
        else
            fputs("null", stdout);
    }
    fputs(port->rank < 0 ? "" : "]", stdout);
}

static void print_json_labels(const loaded_model *model, size_t output, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        fputs(i ? ", " : ", \"labels\": [", stdout);
        print_json_text(label_of(model, output, i));
    }
    fputs(count ? "]" : "", stdout);
}

static void print_json_ports(const loaded_model *model, const char *key, const ingot_port *ports,
                             size_t count)
{
    printf("\"%s\": [", key);
    for (size_t i = 0; i < count; i++) {
        printf("%s{\"name\": ", i ? ", " : "");
        print_json_text(ports[i].name);
        printf(", \"type\": \"%s\", \"shape\": ", ingot_type_name(ports[i].type));
        print_json_shape(&ports[i]);
        fputs(ports[i].flags & INGOT_PORT_STATE ? ", \"state\": true" : "", stdout);
        fputs(ports[i].flags & (INGOT_PORT_OPTIONAL | INGOT_PORT_DEFAULT) ? ", \"optional\": true"
                                                                          : "",
              stdout);
        fputs(ports[i].flags & INGOT_PORT_SEQUENCE ? ", \"sequence\": true" : "", stdout);
        fputs(ports[i].flags & INGOT_PORT_IMAGE ? ", \"image\": true" : "", stdout);
        print_json_labels(model, i, ports[i].label_count);
        putchar('}');
    }
    fputs("], ", stdout);
}

static void print_json_embedder(const ingot_embedder_info *embedder)
{
    printf("\"embedder\": {\"space\": \"%016llx\", \"dimensions\": %u, ",
           (unsigned long long)embedder->space, (unsigned)embedder->dimensions);
    if (embedder->max_tokens)
        printf("\"max_tokens\": %u", (unsigned)embedder->max_tokens);
    else
        fputs("\"max_tokens\": null", stdout);
    printf(", \"static\": %s, \"normalized\": %s, \"prompt\": ",
           embedder->is_static ? "true" : "false", embedder->is_normalized ? "true" : "false");
    print_json_text(embedder->prompt);
    fputs(", \"query_prompt\": ", stdout);
    print_json_text(embedder->query_prompt);
    fputs("}, ", stdout);
}

static void print_json_facts(const model_facts *facts)
{
    const ingot_model_info *info = &facts->model.info;

    putchar('{');
    if (facts->is_embedder)
        print_json_embedder(&facts->embedder);
    print_json_ports(&facts->model, "inputs", facts->model.inputs, info->input_count);
    print_json_ports(&facts->model, "outputs", facts->model.outputs, info->output_count);
    printf("\"nodes\": %u, \"operators\": {", (unsigned)info->node_count);
    for (size_t i = 0; i < facts->operators.count; i++) {
        fputs(i ? ", " : "", stdout);
        print_json_text(facts->operators.totals[i].name);
        printf(": %zu", facts->operators.totals[i].nodes);
    }
    printf("}, \"parameters\": %llu, \"file_bytes\": %llu, \"format_version\": %u, ",
           (unsigned long long)info->parameter_count, (unsigned long long)info->file_bytes,
           (unsigned)info->format_version);
    if (facts->plan.arena_bytes)
        printf("\"arena_bytes\": %llu", (unsigned long long)facts->plan.arena_bytes);
    else
        fputs("\"arena_bytes\": null", stdout);
    fputs(", \"metadata\": {", stdout);
    for (size_t i = 0; i < info->metadata_count; i++) {
        fputs(i ? ", " : "", stdout);
        print_json_text(facts->metadata[i].key);
        fputs(": ", stdout);
        print_json_text(facts->metadata[i].value);
    }
    puts("}}");
}

ingot_status info_command(cli *program)
{
    model_facts facts = {0};

    TRY(gather_facts(program, &facts));
    if (program->options.json)
        print_json_facts(&facts);
    else
        print_facts(&facts);
    return INGOT_OK;
}
