#include "kernels/portable/portable.h"

void portable_install(kernel_set *set)
{
    *set = (kernel_set){
        .product_f32 = portable_product_f32,
        .product_f64 = portable_product_f64,
        .product_i64 = portable_product_i64,
        .window_f32 = portable_window_f32,
        .activation_f32 = portable_activation_f32,
        .arithmetic_f32 = portable_arithmetic_f32,
        .clip_f32 = portable_clip_f32,
        .sum_f32 = portable_sum_f32,
        .dot_f32 = portable_dot_f32,
        .add_row_f32 = portable_add_row_f32,
        .softmax_f32 = portable_softmax_f32,
        .layer_norm_f32 = portable_layer_norm_f32,
        .transpose_32 = portable_transpose_32,
        .product_i8 = portable_product_i8,
        .multiply_add_i16 = portable_multiply_add_i16,
        .widen_8 = portable_widen_8,
        .float_i32 = portable_float_i32,
        .bounds_f32 = portable_bounds_f32,
        .quantize_8 = portable_quantize_8,
        .dequantize_8 = portable_dequantize_8,
        .fixed_product = portable_fixed_product,
        .fixed_depthwise = portable_fixed_depthwise,
        .fixed_add = portable_fixed_add,
        .fixed_multiply = portable_fixed_multiply,
    };
}
