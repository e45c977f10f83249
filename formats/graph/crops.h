/* Cutting boxes out of images, and resizing them bilinearly. */
#ifndef INGOT_CROPS_H
#define INGOT_CROPS_H

#include "formats/graph/resize.h"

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
