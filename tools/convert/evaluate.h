/* Lends the graph the runtime's shape rules, and its operators on portable kernels, so that the
 * result does not depend on the CPU that converts. */
#ifndef INGOT_EVALUATE_H
#define INGOT_EVALUATE_H

#include "formats/graph/graph.h"
#include "runtime/ops/core/operator.h"

typedef struct {
    arena_call *call;
    kernel_set kernels;
    tensor *tensors; /* room for one node's inputs and outputs */
    uint32_t *links;
    size_t capacity;
} evaluator;

evaluator evaluator_for(arena_call *call);

/* As graph_host's `evaluate`. */
ingot_status evaluate_node(evaluator *machine, graph_node *node, void *const *results);

#endif
