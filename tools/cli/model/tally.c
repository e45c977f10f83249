#include "tools/cli/model/tally.h"

#include <stdlib.h>
#include <string.h>

static int by_name(const void *a, const void *b)
{
    return strcmp(((const operator_total *)a)->name, ((const operator_total *)b)->name);
}

static int by_weight(const void *left, const void *right)
{
    const operator_total *a = left;
    const operator_total *b = right;

    if (a->nanoseconds != b->nanoseconds)
        return a->nanoseconds > b->nanoseconds ? -1 : 1;
    if (a->nodes != b->nodes)
        return a->nodes > b->nodes ? -1 : 1;
    return by_name(a, b);
}

ingot_status tally_operators(cli *program, const loaded_model *model, const ingot_node_cost *costs,
                             operator_tally *tally)
{
    size_t node_count = model->info.node_count;
    operator_total *totals = arena_allocate(&program->memory, node_count, sizeof *totals);
    size_t count = 0;

    if (!totals)
        return INGOT_NO_MEMORY;
    for (size_t i = 0; i < node_count; i++) {
        ingot_node_info node;
        TRY(ingot_model_node(model->handle, i, &node, &program->error));
        ingot_node_cost cost = costs ? costs[i] : (ingot_node_cost){0};
        totals[i] = (operator_total){node.operator_name, 1, cost.nanoseconds, cost.multiply_adds};
    }
    qsort(totals, node_count, sizeof *totals, by_name);
    for (size_t i = 0; i < node_count; i++) {
        if (count && by_name(&totals[count - 1], &totals[i]) == 0) {
            totals[count - 1].nodes++;
            totals[count - 1].nanoseconds += totals[i].nanoseconds;
            totals[count - 1].multiply_adds += totals[i].multiply_adds;
        } else {
            totals[count++] = totals[i];
        }
    }
    qsort(totals, count, sizeof *totals, by_weight);
    *tally = (operator_tally){totals, count};
    return INGOT_OK;
}
