/* Kernels for AVX2 with FMA. Call them only where the CPU has both. */
#ifndef INGOT_AVX2_H
#define INGOT_AVX2_H

#include "kernels/kernels.h"

/* The first overrides all the kernels that AVX2 has, by way of the second. */
void avx2_install(kernel_set *set);
void avx2_install_floats(kernel_set *set);

/* Each is the kernel_set member of that name. */
void avx2_transpose_32(const void *x, size_t x_stride, void *y, size_t y_stride, size_t rows,
                       size_t columns);
void avx2_gemm_i8(const integer_block *block);
void avx2_multiply_add_i16(const int16_t *a, const int16_t *b, int32_t *sums, size_t count);
void avx2_widen_8(const quantization *parameters, const void *x, int16_t *y, size_t count);
void avx2_rescale_i32(const rescaled_row *row);
void avx2_bounds_f32(const float *x, size_t count, float bounds[2]);
void avx2_quantize_8(const quantization *parameters, const float *x, void *y, size_t count);
void avx2_dequantize_8(const quantization *parameters, const void *x, float *y, size_t count);
void avx2_fixed_gemm(const fixed_block *block);
void avx2_fixed_depthwise(const fixed_window_run *run);
void avx2_fixed_add(const fixed_pairs *pairs);
void avx2_fixed_multiply(const fixed_pairs *pairs);

#endif
