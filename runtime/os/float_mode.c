/* The floating-point mode of each CPU. */
#include "runtime/os.h"

#if defined(__SSE2__) || defined(_M_X64)

#include <xmmintrin.h>

#define RUN_FLOAT_MODE 0x9fc0 /* MXCSR: flush to zero, all traps masked, denormals are zero */

static uint64_t float_mode(void)
{
    return _mm_getcsr();
}

void os_set_float_mode(uint64_t mode)
{
    _mm_setcsr((unsigned)mode);
}

#elif defined(__aarch64__) && defined(__GNUC__)

#define RUN_FLOAT_MODE (1 << 24) /* FPCR: flush to zero */

static uint64_t float_mode(void)
{
    uint64_t mode;

    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}

void os_set_float_mode(uint64_t mode)
{
    __asm__ volatile("msr fpcr, %0" : : "r"(mode));
}

#elif defined(__arm__) && defined(__ARM_FP) && defined(__GNUC__)

#define RUN_FLOAT_MODE (1 << 24) /* FPSCR: flush to zero */

static uint64_t float_mode(void)
{
    uint32_t mode;

    __asm__ volatile("vmrs %0, fpscr" : "=r"(mode));
    return mode;
}

void os_set_float_mode(uint64_t mode)
{
    __asm__ volatile("vmsr fpscr, %0" : : "r"((uint32_t)mode) : "cc");
}

#else

#define RUN_FLOAT_MODE 0 /* elsewhere the caller's mode applies */

static uint64_t float_mode(void)
{
    return 0;
}

void os_set_float_mode(uint64_t mode)
{
    (void)mode;
}

#endif

uint64_t os_enter_float_mode(void)
{
    uint64_t mode = float_mode();

    os_set_float_mode(RUN_FLOAT_MODE);
    return mode;
}
