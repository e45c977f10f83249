/* Inputs, nodes and outputs are called i0, n0, o0 and so on, so the model's own names occur only
 * in labels. Weights are lines in the boxes of the nodes that read them. */
#include "tools/cli/info/info.h"

#include <inttypes.h>
#include <stdio.h>

#include "runtime/model/model.h"
#include "tools/cli/info/shapes.h"
#include "tools/cli/output/print.h"

enum { MOST_WEIGHT_LINES = 8 };

typedef struct {
    const loaded_model *model;
    model_shapes shapes;
    uint32_t *producers; /* by tensor: the node that writes it */
} drawing;

static void print_tensor_type(const drawing *picture, uint32_t number)
{
    const graph_value *value = picture->shapes.values[number];
    ingot_port port = port_of_value(&picture->shapes.work.graph, value);

    if (number < picture->model->info.input_count &&
        picture->model->inputs[number].flags & PORT_CONTAINER)
        port = picture->model->inputs[number];
    if (port.type)
        print_type(&port, print_dot_text);
}

static bool is_constant(const flat_model *file, uint32_t number)
{
    return number >= file->counts[FLAT_INPUTS] && number < file->first_computed;
}

/* The other constants are shapes, axes and conditions. */
static bool is_weight(const drawing *picture, uint32_t number)
{
    return is_constant(picture->shapes.file, number) &&
           picture->shapes.values[number]->type != INGOT_I64 &&
           picture->shapes.values[number]->type != INGOT_BOOL;
}

static void print_ports(char letter, const ingot_port *ports, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        printf("  %c%zu [style=\"rounded,filled\", label=\"", letter, i);
        print_dot_text(ports[i].name);
        fputs("\\n", stdout);
        print_type(&ports[i], print_dot_text);
        puts("\"];");
    }
}

static void print_node(const drawing *picture, size_t index)
{
    const flat_model *file = picture->shapes.file;
    const flat_node *node = &file->nodes[index];
    const uint32_t *links = file->links + node->first_link;
    uint32_t operands = node->code == OP_CUSTOM ? model_custom_input_count(file, node) : UINT32_MAX;
    size_t lines = 0;

    printf("  n%zu [label=\"", index);
    print_dot_text(model_operator_name(file, node));
    fputs(node->name ? "\\n" : "", stdout);
    print_dot_text(file->strings + node->name);
    for (uint32_t i = 0; i < node->input_count && i < operands; i++) {
        if (is_weight(picture, links[i]) && lines++ < MOST_WEIGHT_LINES) {
            fputs("\\n", stdout);
            print_tensor_type(picture, links[i]);
        }
    }
    puts(lines > MOST_WEIGHT_LINES ? "\\n...\"];" : "\"];");
}

static void open_frame(size_t node, const char *label)
{
    printf("  subgraph cluster%zu {\n  label=\"%s\";\n", node, label);
}

/* A loop gets a frame around it, and so does each branch. An `else` has no box: the first branch's
 * results go straight to the `end_if`, as the second's do. */
static void print_nodes(const drawing *picture)
{
    const flat_model *file = picture->shapes.file;

    for (size_t i = 0; i < file->counts[FLAT_NODES]; i++) {
        uint32_t code = file->nodes[i].code;

        if (code == OP_ELSE || code == OP_END_IF)
            puts("  }");
        if (code == OP_ELSE || code == OP_LOOP)
            open_frame(i, code == OP_ELSE ? "else" : "loop");
        if (code != OP_ELSE)
            print_node(picture, i);
        if (code == OP_IF)
            open_frame(i, "then");
        if (code == OP_END_LOOP)
            puts("  }");
    }
}

static void print_edge(const drawing *picture, uint32_t number, char letter, size_t index)
{
    const flat_model *file = picture->shapes.file;
    bool is_input = number < file->counts[FLAT_INPUTS];

    if (number == FLAT_ABSENT || is_constant(file, number))
        return;
    printf("  %c%" PRIu32 " -> %c%zu [label=\"", is_input ? 'i' : 'n',
           is_input ? number : picture->producers[number], letter, index);
    print_tensor_type(picture, number);
    puts("\"];");
}

static void print_operands(const drawing *picture, size_t reader, size_t box)
{
    const flat_model *file = picture->shapes.file;
    const flat_node *node = &file->nodes[reader];

    for (uint32_t i = 0; i < node->input_count; i++)
        print_edge(picture, file->links[node->first_link + i], 'n', box);
}

/* Dashed edges are for control: from a condition to the end of its branches, and back for a turn.
 */
static void print_edges(const drawing *picture)
{
    const flat_model *file = picture->shapes.file;
    const uint32_t *openers = picture->shapes.openers;

    for (size_t i = 0; i < file->counts[FLAT_NODES]; i++) {
        uint32_t code = file->nodes[i].code;

        if (code == OP_END_IF) {
            printf("  n%" PRIu32 " -> n%zu [style=dashed];\n", openers[openers[i]], i);
            print_operands(picture, openers[i], i);
        }
        if (code == OP_END_LOOP)
            printf("  n%" PRIu32 " -> n%zu [style=dashed, dir=back];\n", openers[i], i);
        if (code != OP_ELSE)
            print_operands(picture, i, i);
    }
    for (size_t i = 0; i < file->counts[FLAT_OUTPUTS]; i++)
        print_edge(picture, file->outputs[i].tensor, 'o', i);
}

ingot_status print_dot(cli *program, const loaded_model *model)
{
    const flat_model *file = &((const open_model *)model->handle.object)->file;
    drawing picture = {.model = model};

    picture.producers = arena_allocate(&program->memory, file->tensor_count, sizeof(uint32_t));
    if (!picture.producers)
        return INGOT_NO_MEMORY;
    for (uint32_t i = 0; i < file->counts[FLAT_NODES]; i++)
        for (uint32_t output = 0; output < file->nodes[i].output_count; output++)
            picture.producers[file->nodes[i].first_output + output] = i;
    TRY(infer_shapes(program, file, &picture.shapes));
    puts("digraph model {\n"
         "  graph [fontname=\"sans-serif\", labeljust=l];\n"
         "  node [fontname=\"sans-serif\", fontsize=11, shape=box];\n"
         "  edge [fontname=\"sans-serif\", fontsize=10];");
    print_ports('i', model->inputs, model->info.input_count);
    print_nodes(&picture);
    print_ports('o', model->outputs, model->info.output_count);
    print_edges(&picture);
    puts("}");
    return INGOT_OK;
}
