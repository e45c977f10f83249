#include "kernels/avx2/avx2.h"

#if KERNELS_AVX2

void avx2_install(kernel_set *set)
{
    set->product_f32 = avx2_product_f32;
    set->window_f32 = avx2_window_f32;
    set->activation_f32 = avx2_activation_f32;
    set->arithmetic_f32 = avx2_arithmetic_f32;
    set->clip_f32 = avx2_clip_f32;
    set->sum_f32 = avx2_sum_f32;
    set->dot_f32 = avx2_dot_f32;
    set->add_row_f32 = avx2_add_row_f32;
    set->softmax_f32 = avx2_softmax_f32;
    set->layer_norm_f32 = avx2_layer_norm_f32;
    set->transpose_32 = avx2_transpose_32;
    set->product_i8 = avx2_product_i8;
    set->multiply_add_i16 = avx2_multiply_add_i16;
    set->widen_8 = avx2_widen_8;
    set->float_i32 = avx2_float_i32;
    set->bounds_f32 = avx2_bounds_f32;
    set->quantize_8 = avx2_quantize_8;
    set->dequantize_8 = avx2_dequantize_8;
    set->fixed_product = avx2_fixed_product;
    set->fixed_depthwise = avx2_fixed_depthwise;
    set->fixed_add = avx2_fixed_add;
    set->fixed_multiply = avx2_fixed_multiply;
}

#endif
