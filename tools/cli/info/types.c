/* Printing the types and shapes of ports, and of the tensors between them. */
#include "tools/cli/info/info.h"

#include <stdio.h>

#include "tools/cli/model/ports.h"
#include "tools/cli/output/print.h"

static const struct {
    uint32_t flags;
    const char *key;
    const char *prefix;
} kinds[] = {
    {INGOT_PORT_STATE, "state", "state "},
    {INGOT_PORT_OPTIONAL | INGOT_PORT_DEFAULT, "optional", "optional "},
    {INGOT_PORT_SEQUENCE, "sequence", "sequence of "},
    {INGOT_PORT_IMAGE, "image", "image "},
    {INGOT_PORT_CLASS, "class", "class "},
    {INGOT_PORT_ANY_RANK, "any_rank", ""},
};

static const char *name_of_size(const model_graph *graph, int64_t size)
{
    for (const graph_port *input = graph->inputs; input; input = input->next)
        for (int axis = 0; axis < input->value->shape.rank; axis++)
            if (input->value->shape.dims[axis] == size && !input->value->container.flags &&
                input->symbols[axis] && *input->symbols[axis])
                return input->symbols[axis];
    return NULL;
}

ingot_port port_of_value(const model_graph *graph, const graph_value *value)
{
    const container_facts *container = &value->container;
    ingot_port port = {.type = value->type, .rank = value->shape.rank};

    if (container->flags)
        return (ingot_port){
            .type = container->type, .rank = RANK_UNKNOWN, .flags = container->flags};
    for (int axis = 0; axis < port.rank; axis++) {
        int64_t size = value->shape.dims[axis];
        port.shape[axis] = size < 0 ? -1 : size;
        port.symbols[axis] = size < 0 ? name_of_size(graph, size) : NULL;
    }
    return port;
}

void print_type(const ingot_port *port, void (*print)(const char *text))
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        fputs(port->flags & kinds[i].flags ? kinds[i].prefix : "", stdout);
    print(describe_port(port).text);
}

void print_json_type(const ingot_port *port)
{
    printf("\"type\": \"%s\", \"shape\": %s", ingot_type_name(port->type),
           port->rank < 0 ? "null" : "[");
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
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (port->flags & kinds[i].flags)
            printf(", \"%s\": true", kinds[i].key);
}
