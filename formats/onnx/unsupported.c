/* Lists every operator that a model needs and the importer lacks, so that one try tells all. */
#include <string.h>

#include "formats/onnx/importer.h"
#include "formats/onnx/schema.h"

enum { MOST_KINDS = 200, ROOM_FOR_THE_REST = 200 };

typedef struct {
    pb_bytes domain;
    pb_bytes type;
} operator_kind;

typedef struct {
    const onnx_importer *importer;
    operator_kind *kinds;
    size_t count;
    local_function *unchecked; /* functions that are called */
} kind_list;

static void note_if_unsupported(kind_list *list, pb_bytes node)
{
    operator_kind kind = {pb_find(node, NODE_DOMAIN).bytes, pb_find(node, NODE_TYPE).bytes};
    local_function *function = onnx_find_function(list->importer, node);

    if (function && !function->is_checked) {
        function->is_checked = true;
        function->next_to_check = list->unchecked;
        list->unchecked = function;
    }
    if (function || onnx_find_lowering(node))
        return;
    if (onnx_is_default_domain(kind.domain))
        kind.domain.size = 0;
    for (size_t i = 0; i < list->count; i++)
        if (pb_same(list->kinds[i].type, kind.type) && pb_same(list->kinds[i].domain, kind.domain))
            return;
    if (list->count < MOST_KINDS)
        list->kinds[list->count++] = kind;
}

/* Visits the needed nodes of a graph and of those inside it. */
static void scan_graph(kind_list *list, source_graph *source)
{
    for (; source; source = source->next_indexed) {
        if (source->is_function || (source->holder && source->holder->is_needed))
            source_graph_need_outputs(source);
        for (size_t i = 0; i < source->node_count; i++)
            if (source->nodes[i].is_needed)
                note_if_unsupported(list, source->nodes[i].proto);
    }
}

void onnx_check_operators(onnx_importer *importer)
{
    model_graph *graph = importer->graph;
    ingot_error *error = graph->error;
    kind_list list = {importer, graph_allocate(graph, MOST_KINDS, sizeof(operator_kind)), 0, NULL};
    size_t shown = 0;

    if (!list.kinds)
        return;
    scan_graph(&list, importer->source);
    while (list.unchecked) {
        pb_bytes function = list.unchecked->proto;
        list.unchecked = list.unchecked->next_to_check;
        scan_graph(&list, source_graph_index(graph, function, true));
    }
    if (!list.count || graph->status != INGOT_OK)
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
