/* Switches for a build. Define them on the compiler's command line.
 *
 *   INGOT_NO_OS       no heap, files, threads or clock: arenas lie in the caller's buffers
 *   INGOT_NO_THREADS  no threads or locks: all calls come from one thread
 *   INGOT_NO_SIMD     portable kernels only
 *   INGOT_BLAS        use OpenBLAS
 */
#ifndef INGOT_CONFIG_H
#define INGOT_CONFIG_H

#include "runtime/ingot.h"

#ifdef INGOT_NO_OS
#define HAS_OS 0
#else
#define HAS_OS 1
#endif

#if HAS_OS && !defined(INGOT_NO_THREADS)
#define HAS_THREADS 1
#else
#define HAS_THREADS 0
#endif

/* Of tensors in a workspace: a cache line where there are caches. */
#define TENSOR_ALIGNMENT (HAS_OS ? 64 : INGOT_ALIGNMENT)

#endif
