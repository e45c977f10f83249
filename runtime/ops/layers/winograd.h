/* What the two ways of computing a tile of winograd_conv share. */
#ifndef INGOT_LAYERS_WINOGRAD_H
#define INGOT_LAYERS_WINOGRAD_H

#include "runtime/ops/layers/window.h"

enum { FILTER_SIDE = 3 };

typedef struct {
    sliding_window window;
    size_t side; /* of a tile */
    size_t points;
    size_t inputs; /* channels */
    size_t outputs;
    size_t tiles_down;
    size_t tiles_across;
    size_t tiles;
    size_t batch_tiles;

    /* In floats: from one point to the next, and where a thread's own scratch memory starts. */
    size_t input_stride;
    size_t sum_stride;
    size_t kernel_scratch;
    size_t tap_scratch; /* one panel of weights */
} winograd_layer;

/* A tile that `is_direct` has its patch's own pixels in place of points, and likewise its sums. */
typedef struct {
    const winograd_layer *layer;
    size_t first;
    size_t count;
    float *zeros;  /* a pixel, for the padding */
    float *points; /* [points][tiles][inputs] */
    float *sums;   /* [points][tiles][outputs] */
    bool *is_direct;
} tile_batch;

bool winograd_patch_is_zero(const winograd_patch *patch, const float *zeros);

/* Whether the transforms are safe for the first `rows` by `columns` pixels of the patch's tile. */
bool winograd_windows_are_level(const op_context *op, const winograd_patch *patch, size_t rows,
                                size_t columns);

/* Sums a batch's direct tiles, for a share of the panels of output channels. */
void winograd_sum_directly(const work_share *share);

/* Does for such a tile what the kernel winograd_output does for the others. */
void winograd_finish_directly(const winograd_tile *tile);

#endif
