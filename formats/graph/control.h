/* Branches and loops. Their bodies are the nodes that are added between the calls; a body may use
 * any earlier value from outside, and only its results outlive it. Arrays that are returned last as
 * long as the graph, and are NULL once that has failed. */
#ifndef INGOT_CONTROL_H
#define INGOT_CONTROL_H

#include "formats/graph/graph.h"

void graph_if(model_graph *graph, graph_value *condition);

/* Ends the first branch. Pass the node that it returns to graph_end_if. */
graph_node *graph_else(model_graph *graph, graph_value *const *results, size_t count);
graph_value *graph_end_if(model_graph *graph, const graph_node *first, graph_value *const *results);

typedef struct {
    /* The caller sets these. */
    graph_value *trips;     /* the most turns, or NULL */
    graph_value *condition; /* for the first turn, or NULL */
    graph_value *const *initial;
    size_t carried_count;
    size_t stacked_count; /* results that are kept from every turn, along a new first axis */
    bool keeps_shapes;    /* the carried values never change theirs; their ranks never may */
    const tensor_shape *declared; /* of each result to stack, as the source has it; or NULL */

    /* graph_begin_loop sets these, for the body. */
    graph_value *index;   /* an i64 scalar */
    graph_value *carried; /* an array */
    graph_node *start;
} graph_loop;

/* False if the graph has failed. */
bool graph_begin_loop(model_graph *graph, graph_loop *loop);

/* `condition`, which may be NULL, is for the next turn. `results` has the next carried values, then
 * those to stack; and the array that is returned has the last ones, then the stacks. */
graph_value *graph_end_loop(model_graph *graph, const graph_loop *loop, graph_value *condition,
                            graph_value *const *results);

#endif
