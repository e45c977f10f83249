/* Padding and cropping by pairs of amounts, (before, after), for the last axes of a tensor. */
#ifndef INGOT_MARGINS_H
#define INGOT_MARGINS_H

#include "formats/graph/expressions.h"

/* `mode` is as in pad_attributes, and `value` may be NULL for 0. Pairs whose number is not known
 * are taken to be for all axes. */
graph_value *graph_add_margins(model_graph *graph, graph_value *x, graph_value *pairs,
                               uint32_t mode, graph_value *value);

/* Top, bottom, left and right. */
graph_value *graph_cut_margins(model_graph *graph, graph_value *x, const int32_t pairs[4]);

#endif
