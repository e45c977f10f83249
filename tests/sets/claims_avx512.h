/* Put before kernels/dispatch.c, this has the CPU report all of AVX-512. */
#include <string.h>

#define __builtin_cpu_supports(feature) \
    (strstr(feature, "avx512") || __builtin_cpu_supports(feature))
