/* Resizing, one axis at a time. A size is an i64 vector of length 1. */
#ifndef INGOT_RESIZE_H
#define INGOT_RESIZE_H

#include "formats/graph/graph.h"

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

#endif
