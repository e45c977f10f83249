/* Expands compressed weights while converting. All operands and results are constants.
 *
 * An operand that goes by blocks has one element, or the rank of the weights; each of its sizes
 * then divides theirs, and cuts that axis into so many blocks. */
#ifndef INGOT_COMPRESSION_H
#define INGOT_COMPRESSION_H

#include "formats/graph/graph.h"

/* A code stands for (code - zero) * scale + bias. Each goes by blocks, or is NULL. */
typedef struct {
    graph_value *zero;
    graph_value *scale;
    graph_value *bias;
} block_coding;

/* To f32. */
graph_value *graph_decode_blocks(model_graph *graph, graph_value *codes, block_coding coding);

/* Replaces u8 indices by a table's entries. The table is a vector, or else [blocks..., entries,
 * width]; the elements of an entry then follow each other along `axis`, which grows. */
graph_value *graph_look_up(model_graph *graph, graph_value *indices, graph_value *table, int axis);

/* Lays values out where a u8 mask is set, with zeros elsewhere; and takes them back, as a vector.
 */
graph_value *graph_from_sparse(model_graph *graph, graph_value *values, graph_value *mask);
graph_value *graph_to_sparse(model_graph *graph, graph_value *dense, graph_value *mask);

#endif
