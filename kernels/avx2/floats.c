#include "kernels/avx2/vector.h"
#include "kernels/portable/portable.h"

#if KERNELS_AVX2

#include "kernels/vector/floats.h"

void avx2_install_floats(kernel_set *set)
{
    install_floats(set);
}

#endif
