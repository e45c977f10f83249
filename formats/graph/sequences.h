/* Sequences and optional values. At run time each is a u8 vector of entries (see flat_entry). Where
 * the elements are known while converting they are used directly, and the vector dies unused. */
#ifndef INGOT_SEQUENCES_H
#define INGOT_SEQUENCES_H

#include "formats/graph/graph.h"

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

#endif
