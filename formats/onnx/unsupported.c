/* Lists every operator that a model needs and the importer lacks, so that one try tells all. */
#include <string.h>

#include "formats/onnx/importer.h"
#include "formats/onnx/node.h"
#include "formats/onnx/schema.h"

enum { MOST_NESTING = 32, MOST_KINDS = 200, ROOM_FOR_THE_REST = 200 };

typedef struct {
    pb_bytes domain;
    pb_bytes type;
} operator_kind;

typedef struct {
    operator_kind *kinds;
    size_t count;
} kind_list;

bool onnx_is_default_domain(pb_bytes domain)
{
    return !domain.size || pb_is(domain, "ai.onnx");
}

static void note_if_unsupported(kind_list *list, pb_bytes node)
{
    operator_kind kind = {pb_find(node, NODE_DOMAIN).bytes, pb_find(node, NODE_TYPE).bytes};

    if (onnx_is_default_domain(kind.domain)) {
        if (onnx_find_lowering(kind.type))
            return;
        kind.domain.size = 0;
    }
    for (size_t i = 0; i < list->count; i++)
        if (pb_same(list->kinds[i].type, kind.type) && pb_same(list->kinds[i].domain, kind.domain))
            return;
    if (list->count < MOST_KINDS)
        list->kinds[list->count++] = kind;
}

/* Visits a node and the graphs in its attributes. Even levels of the stack are nodes, and odd ones
 * are graphs. */
static void scan_node(kind_list *list, pb_bytes node)
{
    pb_bytes stack[2 * MOST_NESTING + 1] = {node};

    note_if_unsupported(list, node);
    for (int level = 0; level >= 0;) {
        pb_field field;
        if (level == 2 * MOST_NESTING ||
            !pb_next_of(&stack[level], level % 2 ? GRAPH_NODE : NODE_ATTRIBUTE, &field)) {
            level--;
        } else if (level % 2) {
            note_if_unsupported(list, field.bytes);
            stack[++level] = field.bytes;
        } else {
            stack[++level] = pb_find(field.bytes, ATTRIBUTE_GRAPH).bytes;
        }
    }
}

void onnx_check_operators(onnx_importer *importer)
{
    model_graph *graph = importer->graph;
    ingot_error *error = graph->error;
    kind_list list = {graph_allocate(graph, MOST_KINDS, sizeof(operator_kind)), 0};
    size_t shown = 0;

    for (size_t i = 0; list.kinds && i < importer->source.node_count; i++)
        if (importer->source.nodes[i].is_needed)
            scan_node(&list, importer->source.nodes[i].proto);
    if (!list.count)
        return;
    (void)GRAPH_FAIL(graph, INGOT_UNSUPPORTED,
                     "unsupported operator%s:", list.count > 1 ? "s" : "");
    for (; error && list.kinds && shown < list.count &&
           strlen(error->message) < sizeof error->message - ROOM_FOR_THE_REST;
         shown++) {
        const operator_kind *kind = &list.kinds[shown];
        report_append(error, "%s %.*s%s%.*s", shown ? "," : "", PB_SHOW(kind->domain),
                      kind->domain.size ? "." : "", PB_SHOW(kind->type));
    }
    if (shown < list.count)
        report_append(error, ", and at least %zu more", list.count - shown);
}
