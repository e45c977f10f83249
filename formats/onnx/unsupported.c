/* Lists every operator that a model needs and the importer lacks, so that one try tells all. */
#include "formats/onnx/importer.h"
#include "formats/source/missing.h"

typedef struct {
    const onnx_importer *importer;
    missing_list missing;
    local_function *unchecked; /* functions that are called */
} kind_list;

static void note_if_unsupported(kind_list *list, pb_bytes node)
{
    local_function *function = onnx_find_function(list->importer, node);

    if (function && !function->is_checked) {
        function->is_checked = true;
        function->next_to_check = list->unchecked;
        list->unchecked = function;
    }
    if (!function && !onnx_find_lowering(node))
        missing_add(list->importer->graph, &list->missing, onnx_kind_of(node).text);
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
    kind_list list = {.importer = importer};

    scan_graph(&list, importer->source);
    while (list.unchecked) {
        pb_bytes function = list.unchecked->proto;
        list.unchecked = list.unchecked->next_to_check;
        scan_graph(&list, source_graph_index(graph, function, true));
    }
    missing_refuse(graph, &list.missing);
}
