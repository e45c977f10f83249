/* Resizing and cropping, with the samples that Pillow gives: most models were trained on those. */
#ifndef INGOT_RESAMPLE_H
#define INGOT_RESAMPLE_H

#include "tools/cli/picture/picture.h"

/* One side is resized, and then its middle kept. If that is the longer, padding fills it up. */
typedef struct {
    size_t resized;
    size_t kept;
} side_plan;

typedef struct {
    side_plan height;
    side_plan width;
    uint32_t filter;        /* an INGOT_FILTER_; 0 is bilinear */
    uint32_t crop_rounding; /* an INGOT_CROP_, or 0 */
    const uint8_t *padding; /* a pixel */
    bool has_opacity;       /* so the color of a pixel counts only as far as it is opaque */
} resample_plan;

/* Only what is kept is computed. With `has_opacity`, the source's colors are spoiled. */
ingot_status picture_resample(arena_call *memory, const picture *source, const resample_plan *plan,
                              picture *result);

#endif
