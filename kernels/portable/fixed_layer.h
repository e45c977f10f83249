/* The loops of the fixed-point layers, around steps that a kernel set may do in its own way. A step
 * serves 1 to PANEL_WIDTH channels of one pixel. */
#ifndef INGOT_PORTABLE_FIXED_LAYER_H
#define INGOT_PORTABLE_FIXED_LAYER_H

#include "kernels/fixed.h"

/* sums = start + a b, where b is a panel of that width. `start` may be `sums`. */
typedef struct {
    const int8_t *a;
    const int8_t *b;
    size_t quads;
    size_t width;
    const int32_t *start;
} panel_gemm;

typedef void product_step(const panel_gemm *product, int32_t *sums);

/* The sums, with their bias, of `count` channels from `first` on. `input` is the first tap. */
typedef void taps_step(const fixed_window_run *run, const int8_t *input, size_t first, size_t count,
                       int32_t *sums);

/* Turns the sums of those channels into bytes. */
typedef void finish_step(const fixed_channels *channels, size_t first, size_t count,
                         const int32_t *sums, int8_t *y);

product_step portable_multiply_panel;
taps_step portable_sum_window;
finish_step portable_finish_sums;

/* The kernels fixed_gemm and fixed_depthwise, with these steps. */
void fixed_gemm_by(const fixed_block *block, product_step *multiply, finish_step *finish);
void fixed_depthwise_by(const fixed_window_run *run, taps_step *sum_taps, finish_step *finish);

#endif
