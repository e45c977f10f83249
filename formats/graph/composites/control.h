/* Control flow: branches and loops, the sequences that loops carry, and custom operators. */
#ifndef INGOT_COMPOSITES_CONTROL_H
#define INGOT_COMPOSITES_CONTROL_H

#include "formats/graph/graph.h"

/* ---- Branches and loops ---------------------------------------------------------------------- */

/* A body is the nodes that are added between the calls. It may use any earlier value from outside,
 * and only its results outlive it. Arrays that are returned last as long as the graph, and are NULL
 * once that has failed. */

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

/* ---- Sequences and optional values ----------------------------------------------------------- */

/* At run time each is a u8 vector of entries (see flat_entry). Where the elements are known while
 * converting they are used directly, and the vector dies unused. */

/* What holds of a container that may be either. */
container_facts container_merge(container_facts a, container_facts b);

/* The u8 vector `entries`, as a container. */
graph_value *graph_container(model_graph *graph, graph_value *entries, container_facts facts);

/* `elements` must last as long as the graph. */
graph_value *sequence_of(model_graph *graph, ingot_type type, graph_value *const *elements,
                         size_t count);

/* Lengths and positions are i64 scalars, and a negative position counts from the end. NULL means
 * the end. */
graph_value *sequence_length(model_graph *graph, graph_value *sequence);
graph_value *sequence_at(model_graph *graph, graph_value *sequence, graph_value *position);
graph_value *sequence_insert(model_graph *graph, graph_value *sequence, graph_value *element,
                             graph_value *position);
graph_value *sequence_erase(model_graph *graph, graph_value *sequence, graph_value *position);

/* i64[length, 2]: the byte at which each entry begins, and that at which it ends. A loop carries
 * them beside a sequence: it sets them for its body, and keeps them up only if the body uses them.
 */
graph_value *sequence_bounds(model_graph *graph, graph_value *sequence);
void sequence_set_bounds(model_graph *graph, graph_value *sequence, graph_value *bounds);
bool sequence_bounds_are_used(const graph_value *sequence);

/* The parts of x along an axis. `sizes` is one i64 for all, or a vector of each part's. */
graph_value *sequence_split(model_graph *graph, graph_value *x, graph_value *sizes,
                            split_entries_attributes how);

/* The elements as one tensor: joined along an axis, or stacked along a new one. */
graph_value *sequence_join(model_graph *graph, graph_value *sequence, int32_t axis, bool adds_axis);

/* ---- Custom operators, which the user supplies when the model is opened ---------------------- */

typedef struct {
    const char *name;
    value_list inputs;
    value_list attributes;      /* from the functions below */
    const graph_value *outputs; /* their types and ranks, to which the runtime holds the operator */
    size_t output_count;
} graph_custom;

/* Each names a constant that nothing else uses: numbers; texts, as a u8 vector with a NUL after
 * each; and one text. */
graph_value *graph_attribute(model_graph *graph, const char *name, graph_value *constant);
graph_value *graph_text_attribute(model_graph *graph, const char *name, graph_value *text);
graph_value *graph_string_attribute(model_graph *graph, const char *name, const void *text,
                                    size_t length);

/* The array of outputs, or NULL once the graph has failed. */
graph_value *graph_add_custom(model_graph *graph, const graph_custom *custom);

#endif
