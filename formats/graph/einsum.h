/* Sums of products in Einstein's notation, with NumPy's rules. */
#ifndef INGOT_EINSUM_H
#define INGOT_EINSUM_H

#include "formats/graph/graph.h"

/* The operands' ranks must be known. They are multiplied from left to right. */
graph_value *graph_einsum(model_graph *graph, const char *equation, value_list operands);

#endif
