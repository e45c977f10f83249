/* A depthwise convolution of an image, row by row. */
#ifndef INGOT_LAYERS_DEPTHWISE_CONV_H
#define INGOT_LAYERS_DEPTHWISE_CONV_H

#include "runtime/ops/layers/epilogue.h"
#include "runtime/ops/layers/window.h"

typedef struct {
    sliding_window window;
    size_t channels;
    const float *weights;
    const float *bias; /* or NULL */
    layer_epilogue epilogue;
    size_t output_stride; /* from pixel to pixel */
} depthwise_layer;

/* Some channels of the layer's input. Row i of the image is row i % rows here. */
typedef struct {
    const float *data;
    size_t rows;
    index_range channels;
    size_t pixel_stride;
} depthwise_source;

/* Whether the functions below can serve the window. */
bool depthwise_suits_rows(const sliding_window *window);

/* Whether they are fast, with this kernel and stride along the row. */
static inline bool depthwise_is_common(int64_t kernel, int64_t stride)
{
    return ((kernel == 3 || kernel == 5) && stride <= 2) || (kernel == 7 && stride == 1);
}

/* The rows of the input that some rows of the output read. */
index_range depthwise_rows_read(const sliding_window *window, index_range rows);

/* Computes the source's channels of an output row. y is that row, with all its channels. */
void depthwise_convolve_row(const op_context *op, const depthwise_layer *layer,
                            const depthwise_source *source, size_t index, float *y);

#endif
