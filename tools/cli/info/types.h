/* Printing the types and shapes of ports, and of the tensors between them. */
#ifndef INGOT_INFO_TYPES_H
#define INGOT_INFO_TYPES_H

#include "formats/graph/graph.h"

/* A free size gets the name that it has on one of the graph's inputs. */
ingot_port port_of_value(const model_graph *graph, const graph_value *value);

/* "image u8[N,224,224,3]", through one of print.h's functions. */
void print_type(const ingot_port *port, void (*print)(const char *text));

/* The members "type" and "shape", and one for each flag that is set. */
void print_json_type(const ingot_port *port);

#endif
