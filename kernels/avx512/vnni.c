#include "kernels/avx512/panel.h"
#include "kernels/portable/portable.h"

#if KERNELS_AVX512

#include "kernels/vector/panel.h"
#include "kernels/vector/quads.h"

#include "kernels/vector/fixed_depthwise.h"
#include "kernels/vector/fixed_gemm.h"
#include "kernels/vector/fixed_pairs.h"
#include "kernels/vector/integer_gemm.h"

void avx512_install_vnni(kernel_set *set)
{
    set->gemm_i8 = gemm_i8_by_quads;
    set->fixed_gemm = fixed_gemm_by_quads;
    set->fixed_depthwise = fixed_depthwise_by_panels;
    set->fixed_add = fixed_add_by_panels;
    set->fixed_multiply = fixed_multiply_by_panels;
}

#endif
