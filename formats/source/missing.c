#include "formats/source/missing.h"

#include <string.h>

enum { MOST_KINDS = 200, ROOM_FOR_THE_REST = 200 };

void missing_add(model_graph *graph, missing_list *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->names[i], name) == 0)
            return;
    if (!list->names)
        list->names = graph_allocate(graph, MOST_KINDS, sizeof *list->names);
    if (list->names && list->count < MOST_KINDS)
        list->names[list->count++] = graph_text(graph, name, strlen(name));
}

void missing_refuse(model_graph *graph, const missing_list *list)
{
    ingot_error *error = graph->error;
    size_t shown = 0;

    if (!list->count || graph->status != INGOT_OK)
        return;
    (void)GRAPH_FAIL(graph, INGOT_UNSUPPORTED,
                     "unsupported operator%s:", list->count > 1 ? "s" : "");
    for (; error && shown < list->count &&
           strlen(error->message) < sizeof error->message - ROOM_FOR_THE_REST;
         shown++)
        report_append(error, "%s %s", shown ? "," : "", list->names[shown]);
    if (shown < list->count)
        report_append(error, ", and at least %zu more", list->count - shown);
}
