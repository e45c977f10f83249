/* ingot info --dot */
#ifndef INGOT_DOT_H
#define INGOT_DOT_H

#include "tools/cli/model/load.h"

/* Prints the graph that runs, in Graphviz's language. */
ingot_status print_dot(cli *program, const loaded_model *model);

#endif
