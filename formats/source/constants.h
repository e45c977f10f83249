/* Constants from the repeated scalar fields of protocol buffers, and from streams of bits. */
#ifndef INGOT_SOURCE_CONSTANTS_H
#define INGOT_SOURCE_CONSTANTS_H

#include "formats/graph/graph.h"
#include "formats/wire/protobuf.h"

/* The field must have as many elements as the shape. */
graph_value *graph_scalars(model_graph *graph, ingot_type type, const tensor_shape *shape,
                           pb_scalars scalars);
graph_value *graph_scalar_vector(model_graph *graph, ingot_type type, pb_scalars scalars);

/* How elements of 1 to 8 bits follow each other, with no regard for the bytes' edges. */
typedef struct {
    uint32_t bits;
    bool is_signed;
    bool high_bits_first;
} bit_coding;

/* To u8 or i8. The bytes must be just enough. */
graph_value *graph_unpack_bits(model_graph *graph, bit_coding coding, const tensor_shape *shape,
                               pb_bytes stream);

/* A constant on these bytes, which must be just enough. */
graph_value *graph_borrow_bytes(model_graph *graph, ingot_type type, const tensor_shape *shape,
                                pb_bytes bytes);

#endif
