/* Resampling images, and the boxes that detectors find in them. */
#ifndef INGOT_COMPOSITES_IMAGES_H
#define INGOT_COMPOSITES_IMAGES_H

#include "formats/graph/expressions.h"

/* ---- Resizing, one axis at a time ------------------------------------------------------------ */

/* A size is an i64 vector of length 1. */

/* Where point i of n lies among the pixels 0 to x - 1. None lies outside them. */
typedef enum {
    SPACING_ASYMMETRIC,      /* i x / n */
    SPACING_CORNERS,         /* i (x - 1) / (n - 1); a single point is at 0 */
    SPACING_CORNERS_CENTRED, /* likewise, but a single point is in the middle */
    SPACING_BINS,            /* (i + 1/2) max(x - 1, 1) / n */
    SPACING_HALF_PIXEL,      /* (i + 1/2) x / n - 1/2 */
} point_spacing;

typedef struct {
    uint32_t filter;
    point_spacing spacing;
    uint32_t nearest;
} resize_method;

/* Gives the last `count` axes of x, whose rank is known, those sizes; or its own times those
 * scales, rounded down. */
graph_value *graph_resize(model_graph *graph, graph_value *x, resize_method method,
                          graph_value *const *sizes, int count);
graph_value *graph_rescale(model_graph *graph, graph_value *x, resize_method method,
                           const double *scales, int count);

/* The resize operator, unless it is known to change nothing. `length` and `crop` may be NULL. */
graph_value *graph_resize_axis(model_graph *graph, graph_value *x,
                               const resize_attributes *attributes, graph_value *size,
                               graph_value *length, graph_value *crop);

/* A size times a scale, rounded down. `length` gets it before rounding, or NULL if it is whole. */
graph_value *graph_scaled_size(model_graph *graph, graph_value *size, graph_value *scale,
                               graph_value **length);

/* The size of one axis, in the form that the others take. */
graph_value *graph_axis_size(model_graph *graph, graph_value *x, int32_t axis);

/* ---- Grid sampling --------------------------------------------------------------------------- */

/* Images are NCHW. A grid is [batch, any axes..., spatial rank], and lists the last spatial axis
 * first: x, y, z. */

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

/* ---- Non-maximum suppression ----------------------------------------------------------------- */

typedef struct {
    graph_value *boxes;  /* [batch, boxes, 4]: a centre, then two sizes */
    graph_value *scores; /* [batch, boxes, classes]; a box counts by its best class */
    graph_value *most;   /* i64 */
    graph_value *overlap_limit;
    graph_value *least_score; /* a box with a lower one is left out */
    bool is_per_class;        /* a box hides only those of its own class */
} box_choice;

/* i64[batch, min(most, boxes)]: the boxes that are kept, the best first, and then -1. */
graph_value *graph_choose_boxes(model_graph *graph, const box_choice *choice);

enum { KEPT_BOXES, KEPT_SCORES, KEPT_INDICES, KEPT_COUNTS, KEPT_RESULT_COUNT };

/* The same as results of a fixed size: `most` boxes and their scores, padded with zeros; their
 * indices, padded with -1; and how many are real. Where no box scores enough, the best is kept. */
void graph_keep_boxes(model_graph *graph, const box_choice *choice,
                      graph_value *results[KEPT_RESULT_COUNT]);

/* ---- Cropping to boxes, with bilinear resizing ----------------------------------------------- */

typedef struct {
    int32_t sizes[2]; /* the height and the width of a result */
    point_spacing spacing;
    bool is_width_first;
    bool is_centred;    /* a box is a centre and two sizes, not its first and its last pixel */
    bool is_normalized; /* 1 is the last pixel */
    double scale;       /* of the boxes */
    double fill;        /* for points outside the image */
} crop_method;

/* x is [batch, channels, height, width]. Boxes [n, 4] are cut from every image, which gives
 * [n, batch, channels, sizes...]. Boxes [n, 5] begin with the number of their image, and give
 * [n, 1, channels, sizes...]. A box that ends before it starts is mirrored. */
graph_value *graph_crop_resize(model_graph *graph, graph_value *x, graph_value *boxes,
                               const crop_method *method);

#endif
