/* Writing a graph as a .ingot file. */
#ifndef INGOT_WRITER_H
#define INGOT_WRITER_H

#include "formats/flat/sink.h"
#include "formats/graph/graph.h"

/* A file that is ready to be written. The weights are still the graph's. */
typedef struct {
    flat_header *head; /* and the rest of the file up to the weights */
    graph_value **constants;
    size_t constant_count;
} flat_image;

/* Lays the file out, in the graph's memory. Equal constants are stored once. */
ingot_status flat_lay_out(model_graph *graph, flat_image *image);

/* Gives the sink all `file_bytes` of it, in order. */
ingot_status flat_write(const flat_image *image, byte_sink *sink, void *context);

#endif
