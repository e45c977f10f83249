/* A model's nodes, summed up by operator. */
#ifndef INGOT_MODEL_TALLY_H
#define INGOT_MODEL_TALLY_H

#include "tools/cli/model/load.h"

typedef struct {
    const char *name;
    size_t nodes;
    uint64_t nanoseconds;
    uint64_t multiply_adds;
} operator_total;

typedef struct {
    operator_total *totals; /* the most time first, then the most nodes */
    size_t count;
} operator_tally;

/* `costs` has an entry for each node, or is NULL. */
ingot_status tally_operators(cli *program, const loaded_model *model, const ingot_node_cost *costs,
                             operator_tally *tally);

#endif
