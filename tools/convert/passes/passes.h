/* The passes, each a rule for graph_rewrite. Only "weights" changes what a graph means, and
 * only when asked. */
#ifndef INGOT_PASSES_H
#define INGOT_PASSES_H

#include "formats/graph/expressions.h"
#include "formats/graph/rewrite.h"
#include "tools/convert/ingot_convert.h"

/* Runs the passes that the options call for, on a graph that has been imported. */
ingot_status run_passes(model_graph *graph, const ingot_convert_options *options);

/* In their order: the name for users, the flag, the rule. */
#define PASS_LIST(X)                                           \
    X("integers", INGOT_PASS_INTEGERS, fuse_integers)          \
    X("fold", INGOT_PASS_FOLD, fold_constants)                 \
    X("recurrence", INGOT_PASS_RECURRENCE, fuse_recurrence)    \
    X("shapes", INGOT_PASS_SHAPES, simplify_shapes)            \
    X("functions", INGOT_PASS_FUNCTIONS, fuse_functions)       \
    X("attention", INGOT_PASS_ATTENTION, fuse_attention)       \
    X("dynamic", INGOT_PASS_DYNAMIC, fuse_dynamic)             \
    X("transposes", INGOT_PASS_TRANSPOSES, sink_transposes)    \
    X("layers", INGOT_PASS_LAYERS, fuse_layers)                \
    X("projections", INGOT_PASS_PROJECTIONS, join_projections) \
    X("selections", INGOT_PASS_SELECTIONS, hoist_selections)   \
    X("bytes", INGOT_PASS_BYTES, keep_int8_weights)            \
    X("weights", INGOT_PASS_WEIGHTS, narrow_weights)           \
    X("winograd", INGOT_PASS_WINOGRAD, use_winograd)           \
    X("pack", INGOT_PASS_PACK, pack_weights)                   \
    X("bottlenecks", INGOT_PASS_BOTTLENECKS, fuse_bottlenecks)

#define PASS_DECLARATION(name, flag, rule) rewrite_rule rule;
PASS_LIST(PASS_DECLARATION)

#endif
