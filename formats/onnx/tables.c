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

/* ---- Checking a model before it is lowered --------------------------------------------------- */

/* All the operators that are missing are listed, so that one try tells all. */
typedef struct {
    const onnx_importer *importer;
    missing_list missing;
    int depth; /* of calls */
} kind_list;

/* NOLINTBEGIN(misc-no-recursion): FLAT_MAX_NESTING bounds it */
static size_t scan_graph(kind_list *list, source_graph *source);

/* Returns the nodes that a call expands to. Each function is visited once, so a few that each call
 * the next twice take no time. One that calls itself is left for the lowering to refuse. */
static size_t scan_node(kind_list *list, pb_bytes node)
{
    model_graph *graph = list->importer->graph;
    local_function *function = onnx_find_function(list->importer, node);

    if (!function) {
        if (!onnx_find_lowering(node))
            missing_add(graph, &list->missing, onnx_kind_of(node).text);
        return 0;
    }
    if (!function->is_checked && graph_check_nesting(graph, list->depth + 1)) {
        function->is_checked = true;
        list->depth++;
        function->expanded_nodes =
            scan_graph(list, source_graph_index(graph, function->proto, true));
        list->depth--;
    }
    return function->expanded_nodes;
}

/* Visits the needed nodes of a graph and of those inside it. Returns how many nodes come from
 * functions, up to one past the limit. */
static size_t scan_graph(kind_list *list, source_graph *source)
{
    size_t total = 0;

    for (; source; source = source->next_indexed) {
        if (source->is_function || (source->holder && source->holder->is_needed))
            source_graph_need_outputs(source);
        total += list->depth ? source->node_count : 0;
        for (size_t i = 0; i < source->node_count; i++) {
            total += source->nodes[i].is_needed ? scan_node(list, source->nodes[i].proto) : 0;
            total = size_min(total, (size_t)FLAT_MAX_NODES + 1);
        }
    }
    return total;
}
/* NOLINTEND(misc-no-recursion) */

void onnx_check_operators(onnx_importer *importer)
{
    kind_list list = {.importer = importer};
    size_t expanded_nodes = scan_graph(&list, importer->source);

    missing_refuse(importer->graph, &list.missing);
    if (expanded_nodes > FLAT_MAX_NODES)
        (void)GRAPH_FAIL(importer->graph, INGOT_UNSUPPORTED,
                         "the functions expand to over the limit of %d nodes", FLAT_MAX_NODES);
}
