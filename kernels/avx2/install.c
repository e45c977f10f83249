#include "kernels/avx2/avx2.h"

#if KERNELS_AVX2

void avx2_install(kernel_set *set)
{
    avx2_install_floats(set);
    set->transpose_32 = avx2_transpose_32;
    set->gemm_i8 = avx2_gemm_i8;
    set->multiply_add_i16 = avx2_multiply_add_i16;
    set->widen_8 = avx2_widen_8;
    set->rescale_i32 = avx2_rescale_i32;
    set->bounds_f32 = avx2_bounds_f32;
    set->quantize_8 = avx2_quantize_8;
    set->dequantize_8 = avx2_dequantize_8;
    set->fixed_gemm = avx2_fixed_gemm;
    set->fixed_depthwise = avx2_fixed_depthwise;
    set->fixed_add = avx2_fixed_add;
    set->fixed_multiply = avx2_fixed_multiply;
}

#endif
