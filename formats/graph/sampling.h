/* Reading images between their pixels. As in layers.h, the channels come first. A grid is
 * [batch, any axes..., spatial rank], and lists the last spatial axis first: x, y, z. */
#ifndef INGOT_SAMPLING_H
#define INGOT_SAMPLING_H

#include "formats/graph/graph.h"

/* How a grid measures: in pixels; or from -1 to 1, between the outer pixels' centres or edges. */
typedef enum { GRID_PIXELS, GRID_CENTRES, GRID_EDGES } grid_units;

/* x and the grid both have that rank. */
graph_value *graph_grid_sample(model_graph *graph, graph_value *x, graph_value *grid, int rank,
                               grid_units units, sample_attributes attributes);

/* The grid, in units other than pixels, that the matrices [batch, spatial rank, spatial rank + 1]
 * make of an image of those sizes. */
graph_value *graph_affine_grid(model_graph *graph, graph_value *matrices, graph_value *sizes,
                               int spatial_rank, grid_units units);

/* The coordinates of every point in a box of those sizes, as f32 [points, spatial rank]. */
graph_value *graph_lattice(model_graph *graph, graph_value *sizes, int spatial_rank);

#endif
