#include "kernels/neon/vector.h"
#include "kernels/portable/portable.h"

#if KERNELS_NEON

#include "kernels/vector/floats.h"

void neon_install_floats(kernel_set *set)
{
    install_floats(set);
}

#endif
