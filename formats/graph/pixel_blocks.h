/* Moving blocks of pixels between the last two axes and an earlier one. */
#ifndef INGOT_PIXEL_BLOCKS_H
#define INGOT_PIXEL_BLOCKS_H

#include "formats/graph/expressions.h"

typedef struct {
    int32_t height;
    int32_t width;
    int axis;      /* the channels' or the batch's */
    bool is_inner; /* along it, the pixels of one block are neighbours */
} pixel_block;

/* Each undoes the other. They need the rank of x. */
graph_value *graph_blocks_to_space(model_graph *graph, graph_value *x, pixel_block block);
graph_value *graph_space_to_blocks(model_graph *graph, graph_value *x, pixel_block block);

#endif
