/* The loops of the fixed-point layers, around microkernels that a kernel set may replace. Each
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

typedef void gemm_microkernel(const panel_gemm *product, int32_t *sums);

/* Accumulates `count` channels from `first` on, with their bias. `input` is the first tap. */
typedef void depthwise_microkernel(const fixed_window_run *run, const int8_t *input, size_t first,
                                   size_t count, int32_t *sums);

/* Requantizes the accumulators of those channels to int8. */
typedef void requantize_microkernel(const fixed_channels *channels, size_t first, size_t count,
                                    const int32_t *sums, int8_t *y);

gemm_microkernel portable_multiply_panel;
depthwise_microkernel portable_sum_window;
requantize_microkernel portable_requantize;

/* The kernels fixed_gemm and fixed_depthwise, with these microkernels. */
void fixed_gemm_by(const fixed_block *block, gemm_microkernel *multiply,
                   requantize_microkernel *requantize);
void fixed_depthwise_by(const fixed_window_run *run, depthwise_microkernel *sum_taps,
                        requantize_microkernel *requantize);

#endif
