/* Which kernel sets a build contains. A set's files compile to nothing where it is off. */
#ifndef INGOT_KERNELS_CONFIG_H
#define INGOT_KERNELS_CONFIG_H

#if defined(__GNUC__) && defined(__x86_64__) && !defined(INGOT_NO_SIMD)
#define KERNELS_AVX2 1
#else
#define KERNELS_AVX2 0
#endif

#if defined(__GNUC__) && defined(__ARM_FEATURE_SIMD32) && !defined(INGOT_NO_SIMD)
#define KERNELS_DSP 1
#else
#define KERNELS_DSP 0
#endif

#ifdef INGOT_BLAS
#define KERNELS_BLAS 1
#else
#define KERNELS_BLAS 0
#endif

/* With a sanitizer's checks in every copy, unrolled kernels take minutes to compile. */
#ifdef INGOT_NO_UNROLLING
#define UNROLL
#else
#define UNROLL _Pragma("GCC unroll 8")
#endif

#endif
