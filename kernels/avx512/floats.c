#include "kernels/avx512/vector.h"
#include "kernels/portable/portable.h"

#if KERNELS_AVX512

#include "kernels/vector/floats.h"

void avx512_install_floats(kernel_set *set)
{
    install_floats(set);
}

#endif
