#include "kernels/dsp/dsp.h"

#if KERNELS_DSP

void dsp_install(kernel_set *set)
{
    set->fixed_product = dsp_fixed_product;
    set->fixed_depthwise = dsp_fixed_depthwise;
}

#endif
