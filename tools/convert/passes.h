/* The passes, each a rule for graph_rewrite. None changes what a graph means. */
#ifndef INGOT_PASSES_H
#define INGOT_PASSES_H

#include "formats/graph/expressions.h"
#include "formats/graph/rewrite.h"

rewrite_rule fold_constants;
rewrite_rule simplify_shapes;
rewrite_rule fuse_functions;
rewrite_rule sink_transposes;
rewrite_rule fuse_layers;
rewrite_rule pack_weights;

#endif
