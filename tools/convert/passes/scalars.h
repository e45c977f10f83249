/* Looking through arithmetic with a constant number, for the passes that recognize things. */
#ifndef INGOT_SCALARS_H
#define INGOT_SCALARS_H

#include "formats/graph/graph.h"

/* Exporters round their constants. */
bool is_near(double number, double expected);

/* A number that broadcasting cannot add axes with. */
bool is_scalar_for(const graph_value *value, const graph_value *partner, double *number);

/* If y is x `code` number, or the other way round where that is the same, returns x. */
graph_value *without_number(const graph_value *y, op_code code, double *number);

/* If y is x times or over a number, returns x and multiplies the coefficient. */
graph_value *without_factor(const graph_value *y, double *coefficient);

#endif
