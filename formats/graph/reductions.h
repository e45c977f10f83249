/* The runtime's reductions, and those that are built on its sum. */
#ifndef INGOT_REDUCTIONS_H
#define INGOT_REDUCTIONS_H

#include "formats/graph/expressions.h"

/* Each goes by the operator that sets it apart, so that it fits a table of lowerings. */
#define REDUCE_L1 OP_ABS
#define REDUCE_L2 OP_SQRT
#define REDUCE_SUM_SQUARE OP_MULTIPLY
#define REDUCE_LOG_SUM OP_LOG
#define REDUCE_LOG_SUM_EXP OP_EXP

typedef struct {
    graph_value *axes; /* NULL: none are listed */
    reduce_attributes attributes;
} reduced_axes;

/* `code` is one of those above, or an operator of the reduction family. */
graph_value *graph_reduction(model_graph *graph, op_code code, graph_value *x, reduced_axes over);

/* Over the last `count` axes, which are kept. */
graph_value *graph_reduce_last(model_graph *graph, op_code code, graph_value *x, int count);

#endif
