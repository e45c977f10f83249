#include "kernels/neon/panel.h"
#include "kernels/portable/portable.h"

#if KERNELS_NEON

#define PANEL_TARGET

#include "kernels/vector/panel.h"

#include "kernels/vector/fixed_depthwise.h"
#include "kernels/vector/fixed_pairs.h"

void neon_install_fixed(kernel_set *set)
{
    set->fixed_depthwise = fixed_depthwise_by_panels;
    set->fixed_add = fixed_add_by_panels;
    set->fixed_multiply = fixed_multiply_by_panels;
}

#endif
