/* Prints the most that one core can do in float32 multiply-adds, in GFLOP/s. */
#include <stdio.h>

#include "tools/bench/clock.h"

enum { STEPS = 1 << 18, BURSTS = 500 };

static volatile float opaque = 0.5F;

/* A burst returns the count of its operations. Its chains are independent, and as many as the
 * registers hold, so that none waits for a result. */
#define DEFINE_BURST(name, vector, chains, multiply_add)                          \
    static double name(void)                                                      \
    {                                                                             \
        vector factor = (vector){0} + opaque;                                     \
        vector sums[chains];                                                      \
                                                                                  \
        for (int i = 0; i < (chains); i++)                                        \
            sums[i] = (vector){0} + opaque;                                       \
        for (int step = 0; step < STEPS; step++) {                                \
            _Pragma("GCC unroll 32") for (int i = 0; i < (chains); i++) sums[i] = \
                multiply_add(factor, factor, sums[i]);                            \
        }                                                                         \
        for (int i = 0; i < (chains); i++)                                        \
            opaque = sums[i][0] > 0 ? 0.5F : 0.25F;                               \
        return 2.0 * STEPS * (chains) * sizeof factor / sizeof(float);            \
    }

typedef float four_floats __attribute__((vector_size(16)));

#if defined(__aarch64__)
#include <arm_neon.h>
#define MULTIPLY_ADD(a, b, sum) vfmaq_f32(sum, a, b)
DEFINE_BURST(baseline_burst, four_floats, 24, MULTIPLY_ADD)
#else
#define MULTIPLY_ADD(a, b, sum) ((sum) * (a) + (b))
DEFINE_BURST(baseline_burst, four_floats, 14, MULTIPLY_ADD)
#endif

#if defined(__x86_64__)
#include <immintrin.h>
__attribute__((target("avx2,fma"))) DEFINE_BURST(avx2_burst, __m256, 14, _mm256_fmadd_ps)
    __attribute__((target("avx512f"))) DEFINE_BURST(avx512_burst, __m512, 24, _mm512_fmadd_ps)
#endif

        static double widest_burst(void)
{
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512f"))
        return avx512_burst();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return avx2_burst();
#endif
    return baseline_burst();
}

int main(void)
{
    double peak = 0;

    for (int i = 0; i < BURSTS; i++) {
        double start = nanoseconds();
        double operations = widest_burst();
        double rate = operations / (nanoseconds() - start);
        peak = rate > peak ? rate : peak;
    }
    printf("%.1f\n", peak);
    return 0;
}
