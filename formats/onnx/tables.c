/* Finds an operator's lowering. Each file of them has one table, which ends with a NULL type. */
#include <string.h>

#include "formats/onnx/importer.h"
#include "formats/onnx/node.h"
#include "formats/onnx/schema.h"
#include "formats/source/missing.h"

/* clang-format off */
#define TABLE_LIST(X) \
    X(elementwise) \
    X(movement) \
    X(layer) \
    X(reduction) \
    X(random) \
    X(control) \
    X(sequence) \
    X(activation) \
    X(norm) \
    X(signal) \
    X(indexing) \
    X(arrangement) \
    X(selection) \
    X(pooling) \
    X(recurrent) \
    X(resize) \
    X(sampling) \
    X(transposed) \
    X(attention) \
    X(microsoft_attention) \
    X(grouped_attention) \
    X(stateful) \
    X(fused) \
    X(quantized) \
    X(microsoft_quantized)
/* clang-format on */

#define TABLE_DECLARATION(name) extern const onnx_lowering onnx_##name##_lowerings[];
TABLE_LIST(TABLE_DECLARATION)

#define TABLE(name) onnx_##name##_lowerings,
static const onnx_lowering *const tables[] = {TABLE_LIST(TABLE)};

bool onnx_is_default_domain(pb_bytes domain)
{
    return !domain.size || pb_is(domain, "ai.onnx");
}

onnx_kind onnx_kind_of(pb_bytes node)
{
    pb_bytes domain = pb_find(node, NODE_DOMAIN).bytes;
    pb_bytes type = pb_find(node, NODE_TYPE).bytes;
    onnx_kind kind = {""};

    if (!onnx_is_default_domain(domain))
        text_append(kind.text, sizeof kind.text, "%.*s.", PB_SHOW(domain));
    text_append(kind.text, sizeof kind.text, "%.*s", PB_SHOW(type));
    return kind;
}

const onnx_lowering *onnx_find_lowering(pb_bytes node)
{
    onnx_kind kind = onnx_kind_of(node);

    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const onnx_lowering *row = tables[i]; row->type; row++)
            if (row->type[0] == kind.text[0] && strcmp(row->type, kind.text) == 0)
                return row;
    return NULL;
}

/* ---- Listing all the operators that are missing, so that one try tells all ------------------- */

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
