/* The tensors inside the models, as users may ask for them by name. */
#include "formats/coreml/importer.h"
#include "formats/graph/inventory.h"

void offer_inner(coreml_importer *importer, pb_bytes name, const char *kind, graph_value *value)
{
    if (!importer->graph->depth)
        names_bind(&importer->inner, name, value)->proto = pb_text(kind);
}

const name_binding *find_tensor(const coreml_importer *importer, pb_bytes name)
{
    const name_binding *feature = names_find(&importer->features, name);

    return feature ? feature : names_find(&importer->inner, name);
}

void list_inner(const coreml_importer *importer)
{
    model_graph *graph = importer->graph;
    const name_table *inner = &importer->inner;
    const name_binding **latest = graph_allocate(graph, inner->count, sizeof(name_binding *));
    size_t count = 0;

    /* A name that is written again stands for its last value. */
    for (const name_binding *each = inner->latest; latest && each; each = each->earlier)
        if (names_find(inner, each->name) == each)
            latest[count++] = each;
    while (count) {
        const name_binding *each = latest[--count];
        graph_list_tensor(graph, graph_text(graph, each->name.data, each->name.size),
                          graph_text(graph, each->proto.data, each->proto.size),
                          find_tensor(importer, each->name)->value);
    }
}

static void offer_names(spelling_guess *guess, const name_table *table)
{
    for (const name_binding *each = table->latest; each; each = each->earlier)
        spelling_offer(guess, (const char *)each->name.data, each->name.size);
}

void refuse_output(const coreml_importer *importer, const char *name)
{
    spelling_guess guess = {.typed = name};

    offer_names(&guess, &importer->features);
    offer_names(&guess, &importer->inner);
    graph_refuse_output(importer->graph, &guess);
}
