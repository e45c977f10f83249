/* Elementwise arithmetic that is built from other operators. */
#ifndef INGOT_ARITHMETIC_H
#define INGOT_ARITHMETIC_H

#include "formats/graph/expressions.h"

/* -1, 0 or 1; NaN stays. */
graph_value *graph_sign(model_graph *graph, graph_value *x);

graph_value *graph_reciprocal(model_graph *graph, graph_value *x);
graph_value *graph_inverse_root(model_graph *graph, graph_value *x);
graph_value *graph_exp2(model_graph *graph, graph_value *x);

/* Unlike OP_EQUAL, it takes bools too. */
graph_value *graph_equal(model_graph *graph, graph_value *a, graph_value *b);

/* Rounds down, for integers too. */
graph_value *graph_floor_divide(model_graph *graph, graph_value *a, graph_value *b);

/* x * scale + shift, where either may be NULL. A pass folds that into the layer before. */
graph_value *graph_scale_shift(model_graph *graph, graph_value *x, graph_value *scale,
                               graph_value *shift);

#endif
